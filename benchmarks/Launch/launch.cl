// The value stored is a count, so that a lost launch shows.

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void launch(__global int *counter) { counter[0] += 1; }
