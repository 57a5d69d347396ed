#include <fmt/format.h>

#include <algorithm>

#include "harness/prove/boxes.hpp"
#include "harness/prove/properties.hpp"

namespace assay::prove {
namespace {

/// Joining takes cubic time.
constexpr size_t box_limit = 200;

size_t common_depth(const Access& first, const Access& second) {
  return std::ranges::mismatch(first.loops, second.loops).in1 - first.loops.begin();
}

/// Goes through all accesses in order, and asks at each read of a fresh buffer whether it has been written.
class Coverage {
 public:
  explicit Coverage(GraphModel& model)
      : model_(model), judgements_(model.calls.size()), lives_(model.contents.size()) {}

  std::vector<Judgement> judge() {
    for (size_t call = 0; call < model_.calls.size(); ++call) {
      for (const Call::Argument& argument : model_.calls[call].arguments) {
        if (argument.view && !lives_[argument.view->contents].first_call)
          lives_[argument.view->contents].first_call = call;
      }
      for (const Access& access : model_.calls[call].accesses) {
        if (!model_.contents[access.contents].is_fresh) continue;
        Life& life = lives_[access.contents];
        if (!life.first_call) life.first_call = call;
        if (access.mode != Access::Mode::write) read(call, access);
        if (access.mode == Access::Mode::write) {
          life.writes.push_back({call, &access});
          life.boxes.reset();
        }
      }
    }
    return std::move(judgements_);
  }

 private:
  struct Write {
    size_t call;
    const Access* access;
  };
  struct Life {
    std::optional<size_t> first_call;
    std::vector<Write> writes;
    std::optional<std::vector<Box>> boxes;  ///< of all writes, for a read in another call
    bool is_exempt = false;
    int searches = 0;
  };

  bool is_kernel(size_t call) const { return !model_.calls[call].kernel.empty(); }

  void read(size_t call, const Access& access) {
    Life& life = lives_[access.contents];
    const bool is_opaque = !is_kernel(call) || model_.calls[call].unmodelled || model_.calls[call].is_triton;
    // An operator that is given a buffer before anybody writes to it is the one that fills it.
    if (life.writes.empty() && is_opaque && life.first_call == call) life.is_exempt = true;
    if (life.is_exempt || is_written(access.contents, call, access)) return;

    std::vector<Write> writes = life.writes;
    // A kernel that works in place finds what the buffer held before.
    if (access.pointer.starts_with("in_out_ptr") && life.first_call == call) {
      for (int earlier = model_.contents[access.contents].previous; earlier >= 0;
           earlier = model_.contents[earlier].previous) {
        if (!model_.contents[earlier].is_fresh || lives_[earlier].is_exempt ||
            is_written(earlier, call, access))
          return;
        writes.insert(writes.end(), lives_[earlier].writes.begin(), lives_[earlier].writes.end());
        if (!lives_[earlier].writes.empty()) break;
      }
    }
    blame(call, access, writes);
  }

  bool is_written(int contents, size_t call, const Access& read) {
    Terms& terms = model_.terms;
    Life& life = lives_[contents];
    if (life.writes.empty() || life.writes.size() > box_limit) return false;
    std::set<size_t> depths{0};
    for (const Write& write : life.writes) depths.insert(common_depth(*write.access, read));
    for (const size_t depth : depths) {
      // A write counts once its own loops have ended. In the loops that it shares with the read, this
      // iteration does.
      const bool is_after_all = depths.size() == 1;
      std::vector<Box> boxes;
      if (is_after_all && life.boxes) {
        boxes = *life.boxes;
      } else {
        for (const Write& write : life.writes) {
          const size_t common = common_depth(*write.access, read);
          const Facts& facts = common == 0 ? model_.calls[write.call].facts : read.facts;
          if (const auto box = common == depth ? box_of(terms, *write.access, depth, facts) : std::nullopt)
            boxes.push_back(*box);
        }
        join_boxes(boxes);
        if (is_after_all) life.boxes = boxes;
      }
      if (boxes_hold(terms, boxes, read.address, read.facts) || holds_all(boxes, call, read)) return true;
    }
    return false;
  }

  /// Whether the boxes are the whole storage, of which `bounds` speaks, or the very view that is handed on.
  bool holds_all(const std::vector<Box>& boxes, size_t call, const Access& read) {
    Terms& terms = model_.terms;
    if (const auto& layout = model_.storages[read.storage].layout) {
      const Polynomial element = Polynomial::of(terms.fresh(Op::variable, {0, Range::endless}));
      Facts facts = read.facts;
      facts.push_back({terms.at_least_zero(layout->extent() - 1 - element)});
      if (boxes_hold(terms, boxes, element, facts)) return true;
    }
    const auto view = is_kernel(call) ? std::nullopt : box_of(terms, read, 0, model_.calls[call].facts);
    return view && std::ranges::count(boxes, *view) > 0;
  }

  void blame(size_t call, const Access& read, const std::vector<Write>& writes) {
    std::string reason = "stores that were not shown to fill their buffer";
    bool is_refutable = read.is_certain && !model_.calls[call].is_triton;
    for (const auto& [writer, write] : writes) {
      const Atom parts = model_.terms.summary(write->address);
      if (parts.has_data || parts.has_real)
        reason = why_undecided(model_.terms, write->address, write->facts);
      if (model_.calls[writer].unmodelled)
        reason = fmt::format("{}, which fills a part of the same buffer", model_.calls[writer].kernel);
      is_refutable = is_refutable && write->is_certain && !parts.has_data && !model_.calls[writer].is_triton;
    }
    const auto note = [&](size_t index, Judgement judgement) {
      if (judgement.outcome > judgements_[index].outcome) judgements_[index] = std::move(judgement);
    };
    if (writes.empty()) {
      const std::string& buffer = model_.storages[read.storage].name;
      note(*lives_[read.contents].first_call,
           Judgement::unknown(fmt::format("{}, which is read before it is written", buffer), 0));
    }
    for (const auto& [writer, write] : writes) note(writer, Judgement::unknown(reason, write->line));
    if (!is_refutable || writes.empty() || ++lives_[read.contents].searches > 2) return;

    std::optional<std::pair<size_t, Judgement>> found;
    const auto refutes = [&](Sample& sample) {
      return (found = find_gap(call, read, writes, sample)).has_value();
    };
    if (search_sizes(model_, model_.calls[call].facts, false, refutes))
      note(found->first, std::move(found->second));
  }

  /// An element that is read and that no store writes, and the call that comes nearest to it.
  std::optional<std::pair<size_t, Judgement>> find_gap(size_t call, const Access& read,
                                                       const std::vector<Write>& writes,
                                                       Sample& sample) const {
    std::map<Integer, const Write*> written;
    for (const Write& write : writes) {
      Access unchecked = *write.access;
      // A check that fails ends the kernel with an error, and leaves no gap.
      std::erase_if(unchecked.facts, [](const Fact& fact) { return fact.origin == Fact::Origin::check; });
      const bool is_complete = sample.enumerate(unchecked, [&] {
        const auto address = sample.value(unchecked.address);
        if (address) written[*address] = &write;
        return !address;
      });
      if (!is_complete) return {};
    }
    const Storage& storage = model_.storages[read.storage];
    const auto extent = storage.layout ? sample.value(storage.layout->extent()) : std::nullopt;
    std::optional<Integer> gap;
    sample.enumerate(read, [&] {
      const auto address = sample.value(read.address);
      if (address && *address >= 0 && address < extent && !written.contains(*address)) gap = address;
      return gap.has_value();
    });
    if (!gap) return {};
    const auto after = written.lower_bound(*gap);
    const Write& nearest =
        written.empty() ? writes.back() : *(after == written.begin() ? after : std::prev(after))->second;
    if (!is_kernel(nearest.call)) return {};
    Judgement judgement = Judgement::refuted(
        fmt::format("never writes element {} of {}, which line {} {}", *gap, nearest.access->pointer,
                    read.line, is_kernel(call) ? "reads" : "hands on"),
        nearest.access->line, sample);
    judgement.storage = read.storage;
    judgement.element = *gap;
    for (const Write& write : writes) {
      const Call* writer = &model_.calls[write.call];
      if (is_kernel(write.call) && std::ranges::count(judgement.calls, writer) == 0)
        judgement.calls.push_back(writer);
    }
    return std::pair(nearest.call, judgement);
  }

  GraphModel& model_;
  std::vector<Judgement> judgements_;
  std::vector<Life> lives_;
};

}  // namespace

std::vector<Judgement> judge_coverage(GraphModel& model) { return Coverage(model).judge(); }

}  // namespace assay::prove
