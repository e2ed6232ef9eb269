//===- Empty.cpp - A C++ program that does nothing ------------------------===//

#include <iostream>

int main() { return std::cout.good() ? 0 : 1; }
