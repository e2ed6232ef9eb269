//===- Buffers.cpp - A case's memory on the GPU ---------------------------===//

#include "Buffers.h"

#include <numeric>

using namespace bench;

static size_t countBytes(const plan::Buffer &planned) {
  return std::accumulate(planned.sizes.begin(), planned.sizes.end(),
                         Element::named(planned.element).bytes,
                         std::multiplies());
}

Buffer::Buffer(const plan::Buffer &planned, uint64_t seed, CUstream stream)
    : Memory(countBytes(planned)), planned(planned),
      element(Element::named(planned.element)) {
  if (planned.role != "input" && planned.role != "constant")
    return;
  std::string content =
      planned.role == "input"
          ? element.draw(bytes / element.bytes, planned.bound, seed)
          : plan::readFile(planned.file);
  if (content.size() != bytes)
    throw std::runtime_error("'" + planned.file + "' has another size");
  require(cuMemcpyAsync(address, addressOf(content.data()), bytes, stream));
  require(cuStreamSynchronize(stream));
}

std::vector<const Buffer *> bench::withRole(const Buffers &buffers,
                                            const char *role) {
  std::vector<const Buffer *> found;
  for (const Buffer &buffer : buffers)
    if (buffer.planned.role == role)
      found.push_back(&buffer);
  return found;
}

std::string bench::download(const void *data, size_t bytes, CUstream stream) {
  std::string content(bytes, 0);
  require(
      cuMemcpyAsync(addressOf(content.data()), addressOf(data), bytes, stream));
  require(cuStreamSynchronize(stream));
  return content;
}
