//===- PoolTest.cpp - What the caches keep --------------------------------===//

#include "Core/BlockPool.h"
#include "Handlers/Plans.h"
#include "Support/Testing.h"

#include <thread>

using namespace disc_ral;
using namespace disc_ral::runtime;

static constexpr size_t gib = size_t(1) << 30;

namespace {
/// Its source hands out an address with no memory behind it.
struct PoolTest : ::testing::Test {
  Ref<BlockPool> create(int32_t memory) {
    disc_ral_allocator_t source = {
        sizeof(source), 0, this,
        [](void *test, int32_t, size_t bytes, size_t) {
          auto &self = *static_cast<PoolTest *>(test);
          ++self.made;
          self.most = std::max(self.most, self.held += bytes);
          return test;
        },
        [](void *test, int32_t, void *, size_t bytes) {
          static_cast<PoolTest *>(test)->held -= bytes;
        }};
    return BlockPool::create(memory, source, 1, {});
  }
  void TearDown() override { EXPECT_EQ(held, 0U); }

  size_t made = 0, held = 0, most = 0;
};
} // namespace

TEST_F(PoolTest, WhatARunNeedsIsKeptHoweverLarge) {
  for (int32_t memory : {DISC_RAL_MEMORY_HOST, DISC_RAL_MEMORY_DEVICE,
                         DISC_RAL_MEMORY_MANAGED}) {
    Ref<BlockPool> pool = create(memory);
    made = 0;
    for (int run = 0; run < 5; ++run) {
      std::vector<Ref<Block>> blocks;
      for (size_t bytes : {40 * gib, gib + 1, gib / 2, gib / 2, size_t(100)})
        blocks.push_back(pool->allocate(bytes, 0));
    }
    EXPECT_EQ(made, 5U);
    pool->trim();
    EXPECT_EQ(held, 0U);
  }
}

TEST_F(PoolTest, GrowingSizesPushOutTheStaleOnes) {
  Ref<BlockPool> pool = create(DISC_RAL_MEMORY_DEVICE);
  for (size_t size : {4, 5, 6, 7, 8, 10, 12, 14, 16}) {
    pool->allocate(100, 0);
    pool->allocate(size * gib, 0);
  }
  EXPECT_LE(most, 32 * gib);
  EXPECT_EQ(made, 10U);
}

TEST_F(PoolTest, ALentBlockIsReusedOnlyAfterAWait) {
  Ref<BlockPool> pool = create(DISC_RAL_MEMORY_DEVICE);
  pool->allocate(100, 0)->isLent = true;
  EXPECT_FALSE(pool->hasManyReturned());
  Ref<Block> second = pool->allocate(100, 0);
  EXPECT_EQ(made, 2U);
  // The wait says nothing of a block that comes back during it.
  pool->reclaim([&] {
    std::exchange(second, {})->isLent = true;
    return true;
  });
  Ref<Block> again = pool->allocate(100, 0);
  EXPECT_EQ(made, 2U);
  pool->allocate(100, 0);
  EXPECT_EQ(made, 3U);

  pool->allocate(gib, 0)->isLent = true;
  EXPECT_TRUE(pool->hasManyReturned());
  pool->reclaim([] { return false; });
  EXPECT_LT(held, gib);
}

TEST(PlansTest, ThreadsMakeAPlanOnceAndTheStalestGoes) {
  vendor::Plans<int64_t> plans;
  int made = 0;
  auto get = [&](int64_t key) {
    EXPECT_EQ(*plans.get({key},
                         [&] {
                           ++made;
                           return std::make_shared<int64_t>(key);
                         }),
              key);
  };
  auto getAll = [&] {
    for (int64_t key = 0; key < 1024; ++key)
      get(key);
  };
  std::thread other(getAll);
  getAll();
  other.join();
  EXPECT_EQ(made, 1024);

  getAll();
  get(0);
  get(-1);
  get(0);
  EXPECT_EQ(made, 1025);
  get(1);
  EXPECT_EQ(made, 1026);
}
