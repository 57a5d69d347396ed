#include "harness/explain/trials.hpp"

#include <algorithm>

#include "harness/toolchain/discovery.hpp"

namespace assay {

std::vector<Toolchain> peers_of(const Toolchain& toolchain) {
  std::vector<Toolchain> peers;
  if (!toolchain.system.empty()) return peers;
  for (Toolchain& other : known_toolchains()) {
    if (!other.absent.empty() || !other.skip_reason.empty() || !other.is_plain() || !other.isa.empty())
      continue;
    if (toolchain.is_plain() && fs::equivalent(other.compiler, toolchain.compiler)) continue;
    other.isa = toolchain.isa;
    other.isa_is_usual = toolchain.isa_is_usual;
    peers.push_back(std::move(other));
  }
  // The one that is most like it first.
  std::ranges::stable_sort(peers, {}, [&](const Toolchain& peer) {
    return std::pair(peer.family != toolchain.family, peer.version != toolchain.version);
  });
  return peers;
}

Explanation run_trials(const Test& test, request::BeginExplaining question, const Plan& plan,
                       ForkServer& server, const std::function<void(std::string)>& on_status) {
  const Toolchain& own = plan.toolchains.at(0);
  // Another compiler would pass only because it has no sanitizer.
  const bool has_peers = plan.device == "cpu" && question.finding.kind != Kind::sanitizer;
  const std::vector<Toolchain> peers = has_peers ? peers_of(own) : std::vector<Toolchain>();
  for (const Toolchain& peer : peers)
    question.peers.push_back({peer.name, peer.compiler, peer.family == own.family});
  const TemporaryFolder folder(plan.builder.cache / "inductor");
  question.toolchain = own.name;
  question.folder = folder.path();

  // A session proves its toolchains as it starts, so a peer gets one only when its turn comes.
  Plan current = plan;
  current.prove = plan.prove && question.finding.kind == Kind::unsafe;
  std::optional<int> current_peer;
  std::optional<FuzzSession> session(std::in_place, current, server, on_status);
  for (NextTrial next = server.call(question);;) {
    if (next.explanation) return *next.explanation;
    on_status("trying " + next.title);
    if (next.peer != current_peer) {
      session.reset();
      current_peer = next.peer;
      current.toolchains = {current_peer ? peers.at(*current_peer) : own};
      current.host_compiler = current_peer ? current.toolchains[0] : plan.host_compiler;
    }
    current.wrapper = next.own_wrapper ? plan.wrapper : Wrapper::python;
    try {
      if (!session) session.emplace(current, server, on_status);
    } catch (const Error& refusal) {
      if (!current_peer) throw;
      next = server.call(request::EndTrial{{{.kind = Kind::case_error, .message = refusal.what()}}, {}});
      continue;
    }
    const Result result = session->run_trial(test, current.toolchains[0]).result;
    next = server.call(request::EndTrial{result.findings, result.sizes});
  }
}

}  // namespace assay
