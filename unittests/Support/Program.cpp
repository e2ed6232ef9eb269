//===- Program.cpp - A module written in C++ ------------------------------===//

#include "Support/Program.h"
#include "Core/Error.h"

using namespace disc_ral::test;
using disc_ral::runtime::concat;

/// An entry is a plain function, so this is how it finds its body.
static const Program *currentProgram;

Type Type::scalar(int32_t element) { return {element, DISC_RAL_SCALAR}; }

Type Type::dense(int32_t element, std::vector<int64_t> sizes, uint32_t access) {
  std::vector<int64_t> strides(sizes.size(), dynamic);
  Type type = strided(element, std::move(sizes), strides, 0, access);
  type.flags = DISC_RAL_TYPE_CONTIGUOUS;
  return type;
}

Type Type::strided(int32_t element, std::vector<int64_t> sizes,
                   const std::vector<int64_t> &strides, int64_t offset,
                   uint32_t access) {
  sizes.insert(sizes.end(), strides.begin(), strides.end());
  return {element, int32_t(strides.size()), 0, offset, sizes, access};
}

disc_ral_type_t Type::record() const {
  return {sizeof(disc_ral_type_t),
          element,
          rank,
          flags,
          offset,
          shape.data(),
          "TYPE"};
}

void Kernel::planBlocks(const disc_ral_cpu_launch_t *launch,
                        disc_ral_cpu_plan_t *plan) {
  plan->items = launch->grid[0];
  plan->item_cost = 1;
}

Kernel disc_ral::test::addOneKernel() {
  auto run = [](const disc_ral_cpu_launch_t *launch, int64_t begin, int64_t end,
                void *) {
    for (int64_t i = begin; i < end; ++i)
      parameter<float *>(launch, 0)[i] += 1;
  };
  const char *ptx = R"(
    mov.u32 %r0, %tid.x;
    mov.u32 %r1, %tid.y;
    mov.u32 %r2, %ctaid.y;
    or.b32 %r0, %r0, %r1;
    or.b32 %r0, %r0, %r2;
    setp.ne.u32 %p0, %r0, 0;
    @%p0 ret;
    ld.param.u64 %rd0, [p0];
    mov.u32 %r0, %ctaid.x;
    mad.wide.u32 %rd0, %r0, 4, %rd0;
    ld.f32 %f0, [%rd0];
    add.f32 %f0, %f0, 0f3F800000;
    st.f32 [%rd0], %f0;
  )";
  return {"addOne", {pointer}, run, ptx};
}

Kernel disc_ral::test::appendKernel() {
  auto run = [](const disc_ral_cpu_launch_t *launch, int64_t, int64_t, void *) {
    auto *data = parameter<float *>(launch, 0);
    auto digit = parameter<float>(launch, 1);
    if (digit < 0)
      return launch->fail(launch, "negative digit", "test.mlir:12:7");
    *data = 10 * *data + digit;
  };
  const char *ptx = R"(
    ld.param.b32 %f0, [p1];
    setp.lt.f32 %p0, %f0, 0f00000000;
    @%p0 bra fails;
    ld.param.u64 %rd0, [p0];
    ld.f32 %f1, [%rd0];
    fma.rn.f32 %f1, %f1, 0f41200000, %f0;
    st.f32 [%rd0], %f1;
    ret;
  fails:
    ld.param.u64 %rd0, [word];
    ld.param.u32 %r0, [tag];
    mov.u32 %r1, 2;
    mov.b64 %rd1, {%r1, %r0};
    atom.cas.b64 %rd2, [%rd0], 0, %rd1;
  )";
  Kernel kernel = {"append", {pointer, 4}, run, ptx};
  kernel.assertions = {
      {sizeof(disc_ral_assertion_t), "negative digit", "test.mlir:11:7"},
      {sizeof(disc_ral_assertion_t), "negative digit", "test.mlir:12:7"}};
  return kernel;
}

std::vector<float> disc_ral::test::elementsOf(const Vector &view) {
  std::vector<float> elements(view.sizes[0]);
  for (size_t i = 0; i < elements.size(); ++i)
    elements[i] = view(i);
  return elements;
}

Program::Program(std::vector<Type> inputs, std::vector<Type> results,
                 std::function<void(Code &)> body)
    : inputs(std::move(inputs)), results(std::move(results)),
      body(std::move(body)) {}

int32_t Program::enter(disc_ral_execution_t *execution) {
  Code code(*currentProgram, execution);
  try {
    currentProgram->body(code);
    return 0;
  } catch (const Code::Return &early) {
    return early.status;
  }
}

void Code::callPacked(std::string_view name, void **args) {
  const char *address = name.data();
  for (const disc_ral_import_t &import : program.importRecords)
    if (name == import.name)
      address = import.name;
  if (int32_t status = disc_ral_call(execution, address, args))
    throw Return{status};
}

void Program::buildNames() {
  auto spell = [](const Type &type) {
    return concat(type.rank < 0 ? "" : concat("m", type.rank, "d"),
                  disc_ral_element_name(type.element));
  };
  for (const Type &type : inputs)
    edgeCalls.push_back("ral_recv_input___cpu___pvoid_i64___" + spell(type));
  for (const Type &type : results)
    edgeCalls.push_back("ral_send_output___cpu___pvoid_i64_" + spell(type) +
                        "___void");
  imports.insert(imports.end(), edgeCalls.begin(), edgeCalls.end());
  imports.insert(imports.end(),
                 {DISC_RAL_CALL_ALLOC_HOST, DISC_RAL_CALL_ALLOC_DEVICE,
                  DISC_RAL_CALL_ALLOC_MANAGED, DISC_RAL_CALL_DEALLOC,
                  (DISC_RAL_CALL_LAUNCH), DISC_RAL_CALL_WAIT,
                  DISC_RAL_CALL_COPY_HOST, DISC_RAL_CALL_COPY,
                  DISC_RAL_CALL_FILL, DISC_RAL_CALL_HOST_REGISTER,
                  DISC_RAL_CALL_HOST_UNREGISTER, DISC_RAL_CALL_GET_GLOBAL,
                  DISC_RAL_CALL_ASSERT_FAILED, DISC_RAL_CALL_PRINTF,
                  (DISC_RAL_CALL_LAUNCH_CLUSTERS), DISC_RAL_CALL_ASYNC_BEGIN,
                  DISC_RAL_CALL_ASYNC_END, DISC_RAL_CALL_WAIT_TOKENS,
                  DISC_RAL_CALL_SET_DEVICE});

  std::vector<size_t> offsets;
  for (uint32_t index = 0; index < imports.size(); ++index) {
    names += {char(index), char(index >> 8), '\0', '\0'};
    offsets.push_back(names.size());
    names += imports[index] + '\0';
  }
  for (uint32_t index = 0; index < imports.size(); ++index)
    importRecords.push_back({sizeof(disc_ral_import_t), index,
                             &names[offsets[index]], "test.mlir:2:3"});
}

void Program::buildKernels() {
  ptx = concat(".version 7.8\n.target sm_", arch, "\n.address_size 64\n");
  for (const Kernel &kernel : kernels) {
    ptx += concat(".visible .entry ", kernel.symbol, "(");
    for (size_t index = 0; index < kernel.parameters.size(); ++index)
      ptx += concat(index ? ", " : "", ".param .b",
                    kernel.parameters[index] == pointer
                        ? 64
                        : 8 * kernel.parameters[index],
                    " p", index);
    if (!kernel.assertions.empty())
      ptx += ", .param .u64 word, .param .u32 tag";
    ptx += concat(") {\n.reg .pred %p<4>; .reg .b32 %r<4>; .reg .b64 %rd<4>; "
                  ".reg .f32 %f<4>;\n",
                  kernel.staticShared
                      ? concat(".shared .b8 s[", kernel.staticShared,
                               "]; st.shared.b8 [s], 0;")
                      : "",
                  kernel.ptx, " ret; }\n");
    const std::string &name =
        kernelNames.emplace_back(concat("kernels::", kernel.symbol));
    kernelRecords.push_back({sizeof(disc_ral_kernel_t),
                             uint32_t(kernel.parameters.size()),
                             kernel.parameters.data(),
                             name.c_str(),
                             "test.mlir:9:5",
                             {kernel.requiredBlockX, 0, 0},
                             0,
                             kernel.symbol,
                             kernel.plan,
                             kernel.run,
                             uint32_t(kernel.assertions.size()),
                             kernel.assertions.data()});
  }
  if (images.empty())
    images.push_back({sizeof(disc_ral_image_t), DISC_RAL_IMAGE_PTX, arch, 0,
                      ptx.c_str(), ptx.size() + 1});
  binary = {sizeof(binary), uint32_t(images.size()), images.data(), "kernels"};
}

disc_ral_module_descriptor_t &Program::build() {
  currentProgram = this;
  buildNames();
  buildKernels();
  for (const auto *types : {&inputs, &results}) {
    for (const Type &type : *types) {
      typeRecords.push_back(type.record());
      accessBits.push_back(type.access);
    }
  }
  for (const char *name : entryNames)
    entryRecords.push_back({sizeof(disc_ral_entry_t), uint32_t(inputs.size()),
                            uint32_t(results.size()), name, "test.mlir:1:1",
                            typeRecords.data(), accessBits.data(), enter});
  for (int32_t device : devices)
    deviceRecords.push_back(
        {sizeof(disc_ral_device_code_t), device, uint32_t(entryRecords.size()),
         uint32_t(importRecords.size()), uint32_t(kernelRecords.size()), 1,
         uint32_t(globals.size()), entryRecords.data(), importRecords.data(),
         kernelRecords.data(), &binary, globals.data()});
  descriptor = {sizeof(descriptor),
                DISC_RAL_MODULE_MAGIC,
                DISC_RAL_ABI_VERSION,
                flags,
                uint32_t(deviceRecords.size()),
                0,
                uint32_t(imports.size()),
                uint32_t(names.size()),
                names.data(),
                deviceRecords.data(),
                nullptr};
  return descriptor;
}
