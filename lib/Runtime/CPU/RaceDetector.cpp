//===- RaceDetector.cpp - Finds races on workgroup memory -----------------===//

#include "CPU/RaceDetector.h"
#include "disc-ral-c/checked.h"

using namespace disc_ral::runtime;

void RaceDetector::synchronize() {
  ++epoch;
  crowds.clear();
}

uint32_t RaceDetector::getSite(const char *location) {
  // The lanes of a group come one after another, from one place.
  if (lastSite != 0 && locations[lastSite] == location)
    return lastSite;
  auto [found, added] = sites.try_emplace(location, locations.size());
  if (added)
    locations.push_back(location);
  return lastSite = found->second;
}

RaceDetector::Cell &RaceDetector::getCell(size_t offset) {
  size_t index = offset / pageCells;
  if (index >= pages.size())
    pages.resize(index + 1);
  if (!pages[index])
    pages[index] = std::make_unique<Page>();
  Cell &cell = (*pages[index])[offset % pageCells];
  if (cell.epoch != epoch) {
    cell = {};
    cell.epoch = epoch;
  }
  return cell;
}

bool RaceDetector::isWriter(const Cell &cell, uint32_t thread) const {
  for (Visit visit : cell.visits[DISC_RAL_CHECK_STORE])
    if (visit.site != 0 && visit.thread == thread)
      return true;
  return cell.crowd != 0 && crowds[cell.crowd - 1][thread];
}

void RaceDetector::record(Cell &cell, int32_t kind, Visit visit) {
  for (Visit &slot : cell.visits[kind]) {
    if (slot.site == 0 || slot.thread == visit.thread) {
      slot = visit;
      return;
    }
  }
  if (kind != DISC_RAL_CHECK_STORE)
    return;
  if (cell.crowd == 0) {
    crowds.emplace_back();
    cell.crowd = crowds.size();
  }
  crowds[cell.crowd - 1][visit.thread] = true;
}

std::optional<RaceDetector::Access>
RaceDetector::addByte(Cell &cell, int32_t kind, Visit visit,
                      const unsigned char *value) {
  // A writer reads its own value back, since every other writer has the same.
  if (kind == DISC_RAL_CHECK_LOAD && isWriter(cell, visit.thread))
    return std::nullopt;
  if (kind == DISC_RAL_CHECK_STORE) {
    bool isFirst = cell.visits[kind][0].site == 0;
    cell.isMixed |= !value || (!isFirst && cell.value != *value);
    cell.value = value ? *value : 0;
  }
  for (int32_t other :
       {DISC_RAL_CHECK_STORE, DISC_RAL_CHECK_ATOMIC, DISC_RAL_CHECK_LOAD}) {
    if (other == kind && (kind != DISC_RAL_CHECK_STORE || !cell.isMixed))
      continue;
    for (Visit earlier : cell.visits[other])
      if (earlier.site != 0 && earlier.thread != visit.thread)
        return Access{other, int32_t(earlier.thread), locations[earlier.site]};
  }
  record(cell, kind, visit);
  return std::nullopt;
}

std::optional<RaceDetector::Access>
RaceDetector::add(const Access &access, size_t offset, size_t bytes,
                  const unsigned char *value) {
  Visit visit{getSite(access.location), uint32_t(access.thread)};
  for (size_t i = 0; i < bytes; ++i)
    if (std::optional<Access> other = addByte(getCell(offset + i), access.kind,
                                              visit, value ? value + i : value))
      return other;
  return std::nullopt;
}
