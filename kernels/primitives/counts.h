// A count per group, on its way to a scan.
#pragma once
#include "primitives/group.h"

// The host waits for the total. Where the groups are few it adds their counts itself, and so
// queues the next kernel while the scan runs.
struct GroupCounts {
  i64* counts;
  i64* mailbox;  // null where they are many

  METHOD void set(i64 count) const {
    counts[group_index()] = count;
    if (mailbox) post(mailbox + group_index(), count);
  }
};
