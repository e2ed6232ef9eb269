//===- Compiler.cpp - Runs disc-compile, through the cache ----------------===//

#include "Host/CompileCache.h"
#include "Support.h"
#include "disc-ral/Options.h"

#include <nanobind/stl/vector.h>

using namespace disc_ral;
using namespace disc_ral::host;
using namespace nb::literals;

static std::string toString(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

/// `content` is a Blob's: bytes, or the descriptor of a file that holds them.
static std::string readContent(nb::handle content) {
  int descriptor = -1;
  if (!nb::try_cast(content, descriptor))
    return toString(nb::cast<nb::bytes>(content));
  python::WithoutGil withoutGil;
  return readFile(runtime::concat("/proc/self/fd/", descriptor));
}

/// Leaves an exception of `make` pending.
static std::string callForSource(nb::handle make) {
  nb::gil_scoped_acquire gil;
  try {
    return readContent(make());
  } catch (nb::python_error &error) {
    error.restore();
    runtime::throwError(DISC_RAL_ERROR_FAILED, "there is no source");
  }
}

/// Returns `receive(bundle, printed, json)`, during which the bundle's files
/// exist. `source` is the content of a Blob or of a Recipe.
static nb::object compileProgram(const nb::bytes &compiler,
                                 const nb::bytes &file, nb::handle source,
                                 const nb::bytes &name,
                                 const std::vector<nb::bytes> &flags,
                                 bool useCache, nb::handle receive) {
  CompileRequest request;
  request.compiler = toString(compiler);
  request.file = toString(file);
  request.name = toString(name);
  for (const nb::bytes &flag : flags)
    request.flags.push_back(toString(flag));
  nb::object content = nb::borrow(source);
  std::function<std::string()> makeSource;
  if (nb::isinstance<nb::tuple>(source)) {
    content = source[0];
    makeSource = [make = nb::handle(source[1])] { return callForSource(make); };
  }
  request.shouldStop = [] {
    nb::gil_scoped_acquire gil;
    return PyErr_CheckSignals() != 0;
  };

  std::optional<CompileCache> cache;
  Compilation compilation;
  disc_ral_error_t *error = runtime::catchErrors([&] {
    cache.emplace(useCache ? CompileCache::getDefaultRoot() : "");
    request.source = readContent(content);
    python::WithoutGil withoutGil;
    compilation = cache->get(request, makeSource);
    request.source = std::string();
  });
  // Ctrl-C reaches the compiler too, and is the better explanation.
  if (PyErr_Occurred() || PyErr_CheckSignals() != 0) {
    disc_ral_error_destroy(error);
    throw nb::python_error();
  }
  python::check("CompileError", error);
  return receive(nb::bytes(compilation.bundle.c_str()),
                 python::decode(compilation.diagnostics),
                 python::decode(compilation.diagnosticsJson));
}

/// The rows of Options.def, as _flags.py takes them.
static nb::list listOptions() {
  nb::list rows;
#define DISC_RAL_FLAG(FIELD, KIND, FLAG, VALUE, EFFECT, RUN, KEYWORD, HELP)    \
  rows.append(                                                                 \
      nb::make_tuple(FLAG, #KIND, #EFFECT, KEYWORD,                            \
                     get(disc_ral_options::Id::FIELD).spell("").c_str()));
#include "disc-ral/Options.def"
  return rows;
}

void python::bindCompiler(nb::module_ &module) {
  module.attr("COMPILE_OPTIONS") = listOptions();
  module.def("compile", compileProgram, "compiler"_a, "file"_a, "source"_a,
             "name"_a, "flags"_a, "use_cache"_a, "receive"_a);
  module.def("digest", [](const nb::bytes &data) {
    return nb::bytes(hashOf({data.c_str(), data.size()}).c_str());
  });
  module.def("clear_cache", [] {
    check("Error", runtime::catchErrors([] {
            CompileCache(CompileCache::getDefaultRoot(), 0).clear();
          }));
  });
}
