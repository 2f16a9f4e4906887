// A bench in this process or in another, as commands in and snapshots out. No call waits for its work.

#include "bench/api/run_counters.hpp"
#include "bench/remote/bench_server.hpp"
#include "bench/remote/command_bench.hpp"
#include "bench/remote/web_server.hpp"
#include "bench/report/run_report.hpp"
#include "bench/support/user_files.hpp"
#include "python/bindings/arrays.hpp"

namespace beambench::python {
namespace {

py::dict dictOfProcedure(const bench::ProcedureStatus& own) {
    py::dict all(py::arg("running") = own.running, py::arg("run") = own.run,
                 py::arg("prompt") = textOf(own.prompt), py::arg("error") = textOf(own.error),
                 py::arg("bad_input") = own.badInput);
    if (!own.running) {
        all["report"] = own.summary.empty() ? py::none() : fromJson(own.summary);
        all["channels"] = columnsOf(own.channels);
    }
    if (!own.running && own.scan) {
        all["scan"] = py::make_tuple(textOf(own.scan->xLabel), textOf(own.scan->yLabel), arrayOf(own.scan->x),
                                     arrayOf(own.scan->y), arrayOf(own.scan->errors));
    }
    return all;
}

void describeRunNow(const bench::RunStatus& run, py::dict& status) {
    py::dict counters;
    for (const bench::Counter& counter : countersOf(run)) {
        const bool isCount = counter.value && counter.kind == bench::Counter::Kind::Count;
        counters[textOf(counter.name)] = py::make_tuple(
            isCount ? py::cast(static_cast<std::int64_t>(counter.value.value_or(0))) : py::cast(counter.value),
            textOf(counter.help));
    }
    py::dict readings;
    std::ranges::for_each(run.readings, [&](const db::Reading& own) { readings[textOf(own.name)] = own.value; });
    status["run"] = run.header.run;
    status["counters"] = counters;
    status["readings"] = readings;
    status["lost_data"] = run.lostData();
}

class BenchClient {
public:
    BenchClient(const bench::Setup& setup, const std::optional<std::filesystem::path>& out, bool attaches)
        : network_(settingsOf(setup).network) {
        withoutGil([&] {
            if (attaches) {
                parts_->bench = bench::attachToBench(network_);
                std::ignore = commandBench(*parts_->bench, std::nullopt, network_.silenceSeconds);
                return;
            }
            out_ = std::filesystem::absolute(bench::runFolderFor(out.value_or("")));
            const bool serves = network_.serve == bench::Switch::On;
            parts_->bench =
                makeLocalBench(serves || !network_.http.empty() ? bench::LiveFills::On : bench::LiveFills::Off);
            parts_->server =
                serves ? std::make_unique<bench::BenchServer>(*parts_->bench, placed(setup), network_) : nullptr;
            parts_->web = network_.http.empty()
                              ? nullptr
                              : std::make_unique<bench::WebServer>(*parts_->bench, network_.http);
        });
    }

    /// Waits for a run or a procedure of a bench in this process to end cleanly.
    void close() {
        std::shared_ptr<Parts> last = std::exchange(parts_, nullptr);
        withoutGil([&] { last.reset(); });
    }

    [[nodiscard]] bench::Setup placed(bench::Setup setup) const {
        setup.out = out_;
        return setup;
    }

    /// Throws if the bench refuses.
    void send(const bench::Command& command) const {
        const std::shared_ptr<Parts> own = parts();
        withoutGil([&] { std::ignore = commandBench(*own->bench, command, network_.silenceSeconds); });
    }

    /// For a command that is not needed any more if the bench refuses it.
    void offer(const bench::Command& command) const {
        const std::shared_ptr<Parts> own = parts();
        withoutGil([&] { own->bench->send(command); });
    }

    /// Returns the number that the reply will have.
    std::uint64_t ask(const std::string& topic, const bench::Question& question, const bench::Setup& setup) {
        send(bench::Ask{topic, question, placed(setup)});
        return ++asked_[topic];
    }

    [[nodiscard]] py::object reply(const std::string& topic, std::uint64_t number) const {
        const bench::Snapshot now = snapshot();
        const auto found = now.replies.find(topic);
        if (found == now.replies.end() || found->second->number < number) {
            return py::none();
        }
        const bench::Reply& own = *found->second;
        return py::make_tuple(textOf(own.error), own.badInput, columnsOf(own.table));
    }

    [[nodiscard]] py::dict status() const {
        const bench::Snapshot now = snapshot();
        py::list alarms;
        for (const bench::Alarm& own : now.alarms) {
            alarms.append(py::make_tuple(textOf(own.name), textOf(own.time), textOf(own.message),
                                         textOf(own.remedy), own.active, own.acknowledged));
        }
        py::dict status(py::arg("state") = stateName(now.state), py::arg("error") = textOf(now.error),
                        py::arg("bad_input") = now.badInput, py::arg("alarms") = alarms);
        if (now.run) {
            describeRunNow(*now.run, status);
        }
        if (now.procedure) {
            status["procedure"] = dictOfProcedure(*now.procedure);
        }
        return status;
    }

    /// What `run --json` prints of the last run, without the histograms. It also logs that command's warnings.
    [[nodiscard]] py::object runReport() const {
        const bench::Snapshot now = snapshot();
        bench::Report report;
        if (now.run) {
            warnOfRun(*now.run);
            describeRun(*now.run, report);
        }
        return dictOf(report);
    }

private:
    struct Parts {
        std::unique_ptr<bench::Bench> bench;
        std::unique_ptr<bench::BenchServer> server;
        std::unique_ptr<bench::WebServer> web;
    };

    [[nodiscard]] std::shared_ptr<Parts> parts() const {
        if (!parts_) {
            throw InputError("the bench is closed");
        }
        return parts_;
    }

    /// Throws DeviceError if a bench in another process stays silent.
    [[nodiscard]] bench::Snapshot snapshot() const {
        const std::shared_ptr<Parts> own = parts();
        return withoutGil([&] {
            if (own->bench->snapshot().isStale) {
                std::ignore = commandBench(*own->bench, std::nullopt, network_.silenceSeconds);
            }
            return own->bench->snapshot();
        });
    }

    bench::Settings::Network network_;
    std::filesystem::path out_;
    // The GIL guards these two.
    std::shared_ptr<Parts> parts_ = std::make_shared<Parts>();
    std::map<std::string, std::uint64_t> asked_;
};

/// The questions that the package asks.
void bindQuestions(py::module_& core) {
    py::class_<bench::SetBias>(core, "SetBias")
        .def(py::init<std::optional<double>, std::string, bool>(), py::arg("volts"), py::arg("supply"),
             py::arg("alone"));
    py::class_<bench::DriveStage> stage(core, "DriveStage");
    py::enum_<bench::DriveStage::Action>(stage, "Action")
        .value("STOP", bench::DriveStage::Action::Stop)
        .value("MOVE_TO", bench::DriveStage::Action::MoveTo)
        .value("MOVE_BY", bench::DriveStage::Action::MoveBy)
        .value("HOME", bench::DriveStage::Action::Home);
    stage.def(py::init<bench::DriveStage::Action, std::string, double>(), py::arg("action"), py::arg("axis"),
              py::arg("mm"));
    py::class_<bench::ReadInstruments>(core, "ReadInstruments").def(py::init<double>(), py::arg("hours"));
    py::class_<bench::ListRuns>(core, "ListRuns").def(py::init<std::string>(), py::arg("wanted"));
    py::class_<bench::AddLogEntry>(core, "AddLogEntry")
        .def(py::init<std::string, std::string>(), py::arg("text"), py::arg("author"));
}

}  // namespace

void bindBench(py::module_& core) {
    using Question = std::variant<bench::SetBias, bench::DriveStage, bench::ReadInstruments, bench::ListRuns,
                                  bench::AddLogEntry>;
    bindQuestions(core);
    py::enum_<bench::Answer>(core, "Answer")
        .value("DONE", bench::Answer::Done)
        .value("SKIP", bench::Answer::Skip)
        .value("ABORT", bench::Answer::Abort);
    py::class_<BenchClient>(core, "Bench")
        .def(py::init<const bench::Setup&, const std::optional<std::filesystem::path>&, bool>(), py::arg("setup"),
             py::arg("out"), py::arg("attaches"))
        .def("close", &BenchClient::close)
        .def("status", &BenchClient::status)
        .def("run_report", &BenchClient::runReport)
        .def(
            "start_run",
            [](const BenchClient& own, const bench::Setup& setup,
               const std::optional<std::filesystem::path>& replay, std::optional<std::uint64_t> fills,
               std::optional<double> seconds) {
                own.send(bench::RunRequest{own.placed(setup), replay.value_or(""), fills, seconds});
            },
            py::arg("setup"), py::arg("replay"), py::arg("fills"), py::arg("seconds"))
        .def("stop_run", [](const BenchClient& own) { own.offer(bench::StopRun{}); })
        .def(
            "start_procedure",
            [](const BenchClient& own, const bench::Setup& setup, const std::string& name,
               const std::string& channels, bool resume, bool askOnEmulator,
               const std::vector<std::string>& sweeps) {
                own.send(bench::StartProcedure{own.placed(setup), name, channels, resume, askOnEmulator, sweeps});
            },
            py::arg("setup"), py::arg("name"), py::arg("channels"), py::arg("resume"), py::arg("ask_on_emulator"),
            py::arg("sweeps"))
        .def(
            "answer",
            [](const BenchClient& own, bench::Answer answer) { own.offer(bench::AnswerProcedure{answer}); },
            py::arg("answer"))
        .def(
            "acknowledge",
            [](const BenchClient& own, const std::string& alarm) { own.send(bench::Acknowledge{alarm}); },
            py::arg("alarm"))
        .def(
            "ask",
            [](BenchClient& own, const std::string& topic, const Question& question, const bench::Setup& setup) {
                return std::visit([&](const auto& one) { return own.ask(topic, one, setup); }, question);
            },
            py::arg("topic"), py::arg("question"), py::arg("setup"))
        .def("reply", &BenchClient::reply, py::arg("topic"), py::arg("number"))
        .def(
            "cancel", [](const BenchClient& own, const std::string& topic) { own.offer(bench::Cancel{topic}); },
            py::arg("topic"));
}

}  // namespace beambench::python
