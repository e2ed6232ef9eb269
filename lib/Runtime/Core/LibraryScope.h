//===- LibraryScope.h - Which libraries serve a file's symbols --*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_LIBRARYSCOPE_H
#define DISC_RAL_RUNTIME_CORE_LIBRARYSCOPE_H

#include <string>
#include <vector>

namespace disc_ral::runtime {

/// The content of a shared library that has nothing but the dependencies
/// `names`. The loader binds a dependency's symbols to the other dependencies
/// of what was opened, so these then serve each other and nobody else, which no
/// flag of `dlopen` can ask for.
std::string makeScopeLibrary(const std::vector<std::string> &names);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_LIBRARYSCOPE_H
