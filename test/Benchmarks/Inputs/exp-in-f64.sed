s/(%\w+) = math.exp (%\w+) : f32/%wide = arith.extf \2 : f32 to f64\n%power = math.exp %wide : f64\n\1 = arith.truncf %power : f64 to f32/
