#include "bench/net/bench_server.hpp"

#include <fmt/core.h>

#include <utility>

#include "bench/log.hpp"

namespace beambench::bench {
namespace {

bool onlyLooks(const Command& command) {
    const Ask* ask = std::get_if<Ask>(&command);
    if (ask == nullptr) {
        return false;
    }
    if (const auto* runs = std::get_if<ListRuns>(&ask->question)) {
        return runs->comment.empty();
    }
    return std::visit(
        []<class Own>(const Own& /*question*/) {
            return std::is_same_v<Own, ListAlarms> || std::is_same_v<Own, ListProcedures> ||
                   std::is_same_v<Own, ListCalibrations> || std::is_same_v<Own, CompareCalibrations> ||
                   std::is_same_v<Own, TraceCalibration>;
        },
        ask->question);
}

/// Puts the server's files in the place of the client's.
class Rehouse {
public:
    Rehouse(const StartRun& server, bool mayControl) : server_(server), mayControl_(mayControl) {}

    void operator()(StartRun& run) const {
        run = {server_.settingsFile,
               joined(run.assignments),
               server_.backend,
               server_.out,
               server_.database,
               run.replay,
               run.fills,
               run.seconds};
    }
    void operator()(StartEngine& engine) const {
        engine.settingsFile = server_.settingsFile;
        engine.assignments = joined(engine.assignments);
    }
    void operator()(StartProcedure& procedure) const { (*this)(procedure.setup); }
    void operator()(Ask& ask) const { (*this)(ask.setup); }
    void operator()(const auto& /*other*/) const {}

private:
    /// No client chooses what the server runs in a shell, or where it listens.
    [[nodiscard]] std::vector<std::string> joined(const std::vector<std::string>& clients) const {
        std::vector<std::string> all = server_.assignments;
        for (const std::string& assignment : mayControl_ ? clients : std::vector<std::string>()) {
            const std::string key = assignment.substr(0, assignment.find('='));
            if (key.find("command") == std::string::npos && key.find("network") == std::string::npos) {
                all.push_back(assignment);
            }
        }
        return all;
    }

    const StartRun& server_;
    bool mayControl_;
};

}  // namespace

BenchServer::BenchServer(Bench& bench, StartRun setup, const Settings::Network& network)
    : bench_(bench),
      setup_(std::move(setup)),
      listener_(network, net::Port::Windows, {net::kControl, net::kWatch}),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {
    logInfo("windows can attach with: beambench-gui --attach " + network.address);
}

void BenchServer::serve(const std::stop_token& stop) {
    RepeatedWarning warning;
    while (!stop.stop_requested()) {
        const std::optional<net::Listener::Message> message = listener_.receive(std::chrono::milliseconds(20));
        if (!message) {
            continue;
        }
        try {
            const auto request = net::decode<net::Request>(message->bytes);
            const bool mayControl = message->role == net::kControl;
            net::Response response;
            response.number = request.number;
            if (request.command) {
                response.accepted = obey(*request.command, mayControl);
                const Ask* ask = std::get_if<Ask>(&*request.command);
                response.place = ask != nullptr && response.accepted ? ++asked_[ask->topic] : 0;
            }
            describe(request, response);
            response.snapshot.watchOnly = !mayControl;
            listener_.send(message->peer, net::encode(response));
        } catch (const std::exception& error) {
            warning(fmt::format("from a window: {}", error.what()));
        }
    }
}

bool BenchServer::obey(Command command, bool mayControl) {
    if (!mayControl && !onlyLooks(command)) {
        return false;
    }
    std::visit(Rehouse(setup_, mayControl), command);
    return bench_.send(command);
}

void BenchServer::describe(const net::Request& request, net::Response& response) {
    Snapshot& now = response.snapshot = bench_.snapshot();
    stamps_.live += std::exchange(live_, now.live) != now.live ? 1U : 0U;
    stamps_.wiggle += std::exchange(wiggle_, now.wiggle) != now.wiggle ? 1U : 0U;
    response.stamps = stamps_;
    if (now.run) {
        now.run->header.crates.clear();
    }
    if (const net::Stamps& has = request.has; has.server == stamps_.server) {
        now.live = has.live == stamps_.live ? nullptr : now.live;
        now.wiggle = has.wiggle == stamps_.wiggle ? nullptr : now.wiggle;
    }
    std::erase_if(now.replies, [&](const auto& entry) {
        const auto awaited = request.awaited.find(entry.first);
        return awaited == request.awaited.end() || entry.second->number < awaited->second;
    });
}

}  // namespace beambench::bench
