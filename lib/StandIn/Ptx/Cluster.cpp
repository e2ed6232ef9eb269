//===- Cluster.cpp - Schedules the warps of blocks that run together ------===//

#include "Warp.h"

#include <algorithm>

using namespace ptx;

Block::Block(Worker &worker, Cluster &cluster, unsigned rank)
    : cluster(cluster), rank(rank), variables(worker.program.shared) {
  for (unsigned index = 0; index * warpSize < volume(worker.launch.block);
       ++index)
    warps.emplace_back(worker, *this, index);
  variables[1].size = worker.launch.dynamicShared;
  shared.resize(variables[1].storage + variables[1].size);
  written.resize(shared.size());
}

void Block::tryRelease(Barrier &barrier) {
  if (barrier.wanted
          ? __builtin_popcount(barrier.warps) * warpSize >= barrier.wanted
          : barrier.warps && !(liveWarps & ~barrier.warps))
    barrier.release();
}

Cluster::Cluster(Worker &worker) : worker(worker) {
  for (unsigned rank = 0; rank < volume(worker.launch.cluster); ++rank)
    blocks.emplace_back(worker, *this, rank);
}

void Cluster::start(uint64_t position) {
  const Launch &launch = worker.launch;
  ordinal = position;
  Dim3 clusters = countClusters(launch);
  id = unflatten(launch.isReversed ? volume(clusters) - 1 - ordinal : ordinal,
                 clusters);
  barrier = {};
  loads.clear();
  liveThreads = volume(launch.cluster) * volume(launch.block);
  for (Block &block : blocks) {
    block.id = unflatten(block.rank, launch.cluster);
    for (int axis = 0; axis < 3; ++axis)
      block.id[axis] += id[axis] * launch.cluster[axis];
    block.liveWarps = lowBits(block.warps.size());
    block.barriers = {};
    block.acquiredMaps.clear();
    block.sectorsRead.clear();
    std::fill(block.shared.begin(), block.shared.end(),
              char(launch.isLenient ? 0 : 0xff));
    std::fill(block.written.begin(), block.written.end(), launch.isLenient);
    for (Warp &warp : block.warps)
      warp.start();
  }
}

Cluster::Progress Cluster::run() {
  bool hasMoved = false;
  size_t numWarps = blocks[0].warps.size(), total = blocks.size() * numWarps;
  for (size_t turn = 0; turn < total; ++turn) {
    size_t index = worker.launch.isReversed ? total - 1 - turn : turn;
    Warp &warp = blocks[index / numWarps].warps[index % numWarps];
    hasMoved |= warp.live && warp.run();
  }
  return !liveThreads ? Done : hasMoved ? Moved : Stuck;
}
