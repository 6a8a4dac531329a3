// The columns of the rows of C = A * B that are not small: first their number, then the columns.
//
// A wave joins the words of its task in a table in shared memory. A range that fits the table has a
// slot for each word. A wider one is hashed, by a function that keeps the order, so the table comes
// out nearly sorted. Where too many words collide, the wave tries again with a narrower window.
#define GROUP_THREADS 64
#define REGISTERS (IS_NARROW ? THREE_EIGHTHS : ROOMIEST)
#include "algebra/product/survey.h"
#include "algebra/product/terms.h"

// How far a word may be from the slot that it is hashed to.
constexpr u32 PROBES = 32;

struct VECTOR_ALIGNED(8) Word {
  u32 index, mask;
};

struct Table {
  Word words[TABLE_WORDS + PROBES];
  Lists<u32> lists;

  // Joins the terms inside the window in the first `slots` words, with a `scale` from the distance
  // of a word to its slot, or 0 for a slot each. Returns false if they do not fit.
  METHOD bool collect(Row row, Words b, Window window, u32 slots, u32 scale, u32& beyond) {
    wave_barrier();
    for (u32 i = lane(); i < slots; i += WAVE) words[i] = {scale ? PADDING : window.low + i, 0};
    bool fits = true;
    auto insert = [&](Word word) {
      u32 slot = scale ? u64(word.index - window.low) * scale >> 32 : word.index - window.low;
      UNROLL_BY(1) for (u32 end = slot + PROBES; scale; slot++) {
        if (slot == end) return void(fits = false);
        u32 held = shared_claim(&words[slot].index, PADDING, word.index);
        if (held == PADDING || held == word.index) break;
      }
      shared_or(&words[slot].mask, word.mask);
    };
    constexpr u32 HELD = in_flight(4);
    beyond = for_each_term<HELD>(
        row, b.pattern, window, lists, [](Offset) { return 0u; },
        [&](Offset e, u32) { return Word{b.pattern.indices[e], b.masks[e]}; },
        [&](Terms<Word, HELD> const& terms) {
          UNROLL for (u32 k = 0; k < HELD; k++) {
            if (terms.has(k)) insert(terms.items[k]);
          }
          return !vote(!fits);
        });
    wave_barrier();
    return !vote(!fits);
  }

  // Moves the words that are there to the front, and returns their number.
  METHOD u32 compact(u32 slots) {
    u32 count = 0;
    UNROLL_BY(2) for (u32 first = 0; first < slots; first += WAVE) {
      Word own = first + lane() < slots ? words[first + lane()] : Word{};
      Lanes there = vote(own.mask != 0);
      wave_barrier();
      if (own.mask) words[count + ones_below(there, lane())] = own;
      count += count_ones(there);
    }
    wave_barrier();
    return count;
  }

  // Odd-even transposition, which takes as many rounds as the farthest word is from its place.
  METHOD void sort(u32 count) {
    for (u32 round = 0, quiet_rounds = 0; quiet_rounds < 2; round++) {
      bool swaps = false;
      for (u32 i = 2 * lane() + round % 2; i + 1 < count; i += 2 * WAVE) {
        Word left = words[i], right = words[i + 1];
        if (right.index < left.index) words[i] = right, words[i + 1] = left, swaps = true;
      }
      wave_barrier();
      quiet_rounds = vote(swaps) ? 0 : quiet_rounds + 1;
    }
  }

  // Calls `use(slots, is_sorted)` on each window of a task in turn. That returns the words in it.
  template <class Use>
  METHOD void for_each_window(Row row, Words b, Survey survey, u32 part, Use use) {
    u32 next = survey.low, last = survey.high;
    if (u32 parts = survey.parts(); parts > 1) {
      next = survey.low + u64(survey.width()) * part / parts;
      last = survey.low + u64(survey.width()) * (part + 1) / parts - 1;
    }
    // Clearing and reading the table should not cost more than filling it.
    u32 size = least(TABLE_WORDS, 3 * least(survey.terms, TABLE_WORDS) + WAVE - 1) / WAVE * WAVE;
    for (u32 step = last - next + 1; next <= last;) {
      u32 width = least(step, last - next + 1), beyond;
      Window window = {next, next + width - 1, width == survey.width()};
      bool is_hashed = width > size;
      u32 slots = is_hashed ? size + PROBES : width;
      if (!collect(row, b, window, slots, is_hashed ? float(size) / width * 0x1p32f : 0, beyond)) {
        step = most(size, width / 4);
        continue;
      }
      step = use(slots, !is_hashed) < size / 4 ? 4 * width : width;
      if (window.high == last) break;
      next = team_reduce(beyond, WAVE, [](u32 a, u32 b) { return least(a, b); });
    }
  }
};

using Tables = Array<Table, WAVES>;

// Leaves the columns of each task in `counts`, and adds them to its row's survey.
HOT_KERNEL count_columns(Pattern a, Words b, Tasks tasks, Survey* surveys, u32* counts) {
  SHARED(Tables, tables);
  Table& table = tables[wave()];
  for_each_task(tasks, [&](i64 task, u32 row, u32 part) {
    Survey survey = {surveys[row].low, surveys[row].high, surveys[row].terms, 0};
    u32 columns = 0;
    table.for_each_window(a.row(row), b, survey, part, [&](u32 slots, bool) {
      u32 words = 0;
      for (u32 i = lane(); i < slots; i += WAVE) {
        columns += count_ones(table.words[i].mask), words += table.words[i].mask != 0;
      }
      return team_sum(words);
    });
    columns = team_sum(columns);
    if (lane() == 0) counts[task] = columns, atomic_add(&surveys[row].columns, columns);
  });
}

// The position of the bit that has `before` others below it.
FN u32 nth_one(u32 bits, u32 before) {
  if (before == 0) return lowest_one(bits);
  u32 place = 0;
  UNROLL for (u32 step = 16; step > 0; step /= 2) place +=
      ones_below(bits, place + step) <= before ? step : 0;
  return place;
}

HOT_KERNEL fill_columns(Pattern a, Words b, Tasks tasks, Survey const* surveys, u32 const* counts,
                        Offsets offsets, u32* indices) {
  SHARED(Tables, tables);
  Table& table = tables[wave()];
  for_each_task(tasks, [&](i64 task, u32 row, u32 part) {
    u32 in_earlier_parts = 0;
    for (u32 k = lane(); k < part; k += WAVE) in_earlier_parts += counts[task - part + k];
    u32* to = indices + offsets[row] + (part > 0 ? team_sum(in_earlier_parts) : 0);
    table.for_each_window(a.row(row), b, surveys[row], part, [&](u32 slots, bool is_sorted) {
      u32 count = table.compact(slots);
      if (!is_sorted) table.sort(count);
      UNROLL_BY(1) for (u32 first = 0; first < count; first += WAVE) {
        Word own = first + lane() < count ? table.words[first + lane()] : Word{};
        if constexpr (IS_SERIAL) {
          for (; own.mask; own.mask &= own.mask - 1) *to++ = own.index * 32 + lowest_one(own.mask);
          continue;
        }
        Deal deal(count_ones(own.mask));
        UNROLL_BY(1) for (u32 t = lane(); t - lane() < deal.total; t += WAVE) {
          u32 owner = deal.take_turn(deal.heads(t - lane())), start = shuffle(deal.start, owner);
          Word word = table.words[first + owner];
          if (t < deal.total) to[t] = word.index * 32 + nth_one(word.mask, t - start);
        }
        to += deal.total;
      }
      return count;
    });
  });
}
