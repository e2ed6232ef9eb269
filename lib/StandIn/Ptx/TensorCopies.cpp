//===- TensorCopies.cpp - Copies through a tensor map ---------------------===//
//
// The tiled mode of the ISA's chapter on tensors, with the alignments and the
// fence that the CUDA programming guide asks for. A copy takes effect only when
// it is awaited, which is the latest that the ISA allows.
//
//===----------------------------------------------------------------------===//

#include "TensorCopies.h"

#include "Access.h"
#include "TensorMap.h"

#include <algorithm>

using namespace ptx;

static constexpr unsigned chunkBytes = 16, tileAlignment = 128;

namespace {
/// The operand `[map, {coordinates}]`.
struct Box {
  Box(Decoder &d, size_t index, unsigned rank) {
    const Term &term = d[index];
    require(term.kind == Term::Address && term.items.size() == 2 &&
            term.items[1].items.size() == rank);
    map = d.address(term.items[0], Space::Generic);
    for (const Term &coordinate : term.items[1].items)
      corner.push_back(d.source(coordinate));
  }

  Address map;
  std::vector<Value> corner;
};
} // namespace

static TensorMap readMap(Warp &warp, unsigned lane, const Box &box) {
  uint64_t address = warp.compute(box.map)[lane];
  TensorMap map;
  std::memcpy(&map,
              locate(warp, lane,
                     {Space::Generic, Access::Read, sizeof(map), 64}, address),
              sizeof(map));
  if (map.magic != TensorMap::encoded)
    fail(Fault::Instruction, lane,
         "its tensor map is not one that the driver has encoded");
  if (classify(address) == Space::Global &&
      !warp.block.acquiredMaps.count(address))
    fail(Fault::Other, lane,
         "its tensor map is in global memory, and the block has not acquired "
         "it with 'fence.proxy.tensormap::generic.acquire'");
  if (map.isInterleaved)
    fail(Fault::Instruction, lane, "the executor lacks interleaved layouts");
  if (map.rank != box.corner.size())
    fail(Fault::Instruction, lane, "it has ", box.corner.size(),
         " coordinates for a tensor map of rank ", unsigned(map.rank));
  return map;
}

/// Where the chunk at `address` goes. The pattern follows from the address, and
/// not from the chunk's place in its tile.
static uint64_t swizzle(const TensorMap &map, uint64_t address) {
  unsigned chunks = std::max(map.swizzleBytes / chunkBytes, 1u);
  return address ^ address / tileAlignment % chunks * chunkBytes;
}

/// The host's address of a row's bytes within the tensor.
static char *locateRow(Warp &warp, unsigned lane, Access::Use use,
                       uint64_t address, unsigned bytes) {
  char *row =
      locate(warp, lane, {Space::Global, use, bytes, chunkBytes}, address);
  // That has counted the first sector.
  if (warp.worker.launch.isCounted)
    for (uint64_t sector = address / 32 + 1; sector * 32 < address + bytes;
         ++sector)
      countSector(warp, use, sector);
  return row;
}

/// Pairs each chunk of the tile at `tile` with its bytes in the tensor.
static std::vector<Chunk> findChunks(Warp &warp, unsigned lane, const Box &box,
                                     const TensorMap &map, uint64_t tile,
                                     Access::Use use) {
  std::array<int64_t, TensorMap::maxRank> corner = {}, counts = {};
  int64_t numRows = 1;
  for (unsigned axis = 0; axis < map.rank; ++axis) {
    corner[axis] = int32_t(warp[box.corner[axis]][lane]);
    if (corner[axis] < 0 && use == Access::Write)
      fail(Fault::Instruction, lane, "it stores at the negative coordinate ",
           corner[axis]);
    counts[axis] = (map.box[axis] - 1) / map.steps[axis] + 1;
    numRows *= axis ? counts[axis] : 1;
  }
  int64_t elementBytes = map.strides[0], first = corner[0] * elementBytes,
          rowBytes = map.box[0] * elementBytes;
  if (tile % tileAlignment)
    fail(Fault::Misaligned, lane, "its tile in shared memory is aligned to ",
         tile & -tile, " bytes, and not to 128");
  if (first % chunkBytes)
    fail(Fault::Misaligned, lane, "its box starts at byte ", first,
         " of a row, which is no multiple of 16");
  if (numRows > 1 && rowBytes < map.swizzleBytes)
    fail(Fault::Instruction, lane,
         "the executor lacks rows that are shorter than their swizzle");

  // The part of each row that is within the tensor.
  int64_t begin = std::max<int64_t>(first, 0),
          end =
              std::min<int64_t>(first + rowBytes, map.sizes[0] * elementBytes);
  std::vector<Chunk> chunks;
  for (int64_t row = 0; row < numRows; ++row) {
    uint64_t address = ~map.invertedAddress + begin;
    bool isInside = begin < end;
    for (int64_t axis = 1, rest = row; axis < map.rank;
         rest /= counts[axis++]) {
      uint64_t index = corner[axis] + rest % counts[axis] * map.steps[axis];
      isInside &= index < map.sizes[axis];
      address += index * map.strides[axis];
    }
    char *bytes =
        isInside ? locateRow(warp, lane, use, address, end - begin) : nullptr;
    for (int64_t at = first; at < first + rowBytes; at += chunkBytes) {
      Chunk chunk{swizzle(map, tile + chunks.size() * chunkBytes)};
      // So that a tile which does not fit is reported at once.
      locate(warp, lane, {Space::Shared, Access::Probe, chunkBytes},
             chunk.shared);
      if (isInside && begin <= at && at < end) {
        chunk.global = bytes + (at - begin);
        chunk.size = std::min<int64_t>(chunkBytes, end - at);
      }
      chunks.push_back(chunk);
    }
  }
  return chunks;
}

/// `address`, as every block of the cluster names that place in block `rank`.
static uint64_t inBlock(uint64_t address, uint64_t rank) {
  return (address & lowBits(sharedRankShift)) | (rank + 1) << sharedRankShift;
}

static void startLoad(Warp &warp, unsigned lane, const TensorMap &map,
                      std::vector<Chunk> chunks, uint64_t barrier,
                      unsigned rank) {
  for (Chunk &chunk : chunks) {
    chunk.shared = inBlock(chunk.shared, rank);
    locate(warp, lane, {Space::Shared, Access::Reserve, chunkBytes},
           chunk.shared);
  }
  // All ones are a NaN in each format. The ISA does not say which it uses.
  warp.block.cluster.loads.push_back(
      {locate(warp, lane, {Space::Shared, Access::Update, 8},
              inBlock(barrier, rank)),
       char(map.fillsWithNan ? 0xff : 0), std::move(chunks)});
}

uint64_t ptx::deliverTensorLoads(Warp &warp, unsigned lane,
                                 const void *barrier) {
  uint64_t bytes = 0;
  warp.block.cluster.loads.remove_if([&](const TensorLoad &load) {
    if (load.barrier != barrier)
      return false;
    for (const Chunk &chunk : load.chunks) {
      char *to =
          locate(warp, lane, {Space::Shared, Access::Deliver, chunkBytes},
                 chunk.shared);
      std::fill_n(std::copy_n(chunk.global, chunk.size, to),
                  chunkBytes - chunk.size, load.fill);
    }
    bytes += load.chunks.size() * chunkBytes;
    return warp.hasStored = true;
  });
  return bytes;
}

static Handler decodeLoad(Decoder &d, unsigned rank) {
  require(d.take("mbarrier::complete_tx::bytes"));
  bool isMulticast = d.take("multicast::cluster");
  Address to = d.address(d[0], Space::Shared),
          barriers = d.address(d[2], Space::Shared);
  Value masks = isMulticast ? d.source(3) : sink;
  return [=, box = Box(d, 1, rank)](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      uint64_t tile = warp.compute(to)[lane],
               barrier = warp.compute(barriers)[lane];
      auto rankOf = [&](uint64_t address) -> unsigned {
        uint64_t named = address >> sharedRankShift;
        return named ? named - 1 : warp.block.rank;
      };
      TensorMap map = readMap(warp, lane, box);
      std::vector<Chunk> chunks =
          findChunks(warp, lane, box, map, tile, Access::Read);
      if (!isMulticast && rankOf(tile) != rankOf(barrier))
        fail(Fault::Address, lane,
             "its tile and its mbarrier are in different blocks");
      Mask ranks =
          isMulticast ? uint16_t(warp[masks][lane]) : Mask(1) << rankOf(tile);
      forEachLane(ranks, [&](unsigned target) {
        startLoad(warp, lane, map, chunks, barrier, target);
      });
    });
  };
}

static Handler decodeStore(Decoder &d, unsigned rank) {
  return [from = d.address(d[1], Space::Shared),
          box = Box(d, 0, rank)](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) {
      warp.stores.push_back(
          {lane, warp.bulkGroups[lane],
           findChunks(warp, lane, box, readMap(warp, lane, box),
                      warp.compute(from)[lane], Access::Write)});
    });
  };
}

Handler ptx::decodeTensorCopy(Decoder &d) {
  unsigned rank = d.takeOneOf({"1d", "2d", "3d", "4d", "5d"}) + 1;
  d.ignore({"tile", "L2::cache_hint"});
  require(rank != 0 && d.takeSpace() == Space::Shared &&
          d.takeSpace() == Space::Global);
  // Only a store completes by way of a group.
  return d.take("bulk_group") ? decodeStore(d, rank) : decodeLoad(d, rank);
}

Handler ptx::decodeBulkCommit() {
  return [](Warp &warp, Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) { ++warp.bulkGroups[lane]; });
  };
}

Handler ptx::decodeBulkWait(Decoder &d) {
  d.ignore({"read"});
  return [numKept = d.integer(0)](Warp &warp, Mask lanes) {
    warp.stores.remove_if([&](const TensorStore &store) {
      if (!(lanes >> store.lane & 1) ||
          warp.bulkGroups[store.lane] - store.group <= numKept)
        return false;
      for (const Chunk &chunk : store.chunks)
        if (chunk.size)
          std::copy_n(locate(warp, store.lane,
                             {Space::Shared, Access::Read, chunk.size, 1},
                             chunk.shared),
                      chunk.size, chunk.global);
      return warp.hasStored = true;
    });
  };
}

Handler ptx::decodeTensorMapAcquire(Decoder &d) {
  require(d.integer(1) == sizeof(TensorMap));
  return [maps = d.address(d[0], Space::Generic)](Warp &warp, Mask lanes) {
    Lanes addresses = warp.compute(maps);
    forEachLane(lanes, [&](unsigned lane) {
      warp.block.acquiredMaps.insert(addresses[lane]);
    });
  };
}
