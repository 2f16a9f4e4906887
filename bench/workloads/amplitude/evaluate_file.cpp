#include "bench/workloads/amplitude/evaluate_file.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/support/plural.hpp"
#include "bench/workloads/amplitude/kinematics_check.hpp"
#include "bench/workloads/amplitude/on_shell.hpp"
#include "bench/workloads/amplitude/shared_amplitudes.hpp"

namespace beambench::bench {
namespace {

using amplitude::Process;

constexpr std::size_t kBatch = std::size_t{1} << 15;

class Evaluator {
public:
    Evaluator(const MatrixElementSettings& me, AieSettings aie, const ModelParameters& parameters, Backend backend,
              const std::function<void(std::uint64_t, double)>& take, Cluster* cluster)
        : me_(me),
          aie_(std::move(aie)),
          take_(take),
          cluster_(cluster),
          check_(parameters.topMass.value),
          outcome_{.backend = chooseAmplitudeBackend(backend), .parameters = parameters} {}

    void add(db::FileEvent& event) {
        const std::uint64_t number = events_++;
        if (!event.fault.empty()) {
            noteMalformed(number, event);
        } else if (event.process && *event.process == namedProcess(me_).value_or(*event.process)) {
            queue(number, event, *event.process);
        } else {
            ++outcome_.skipped;
        }
        if (waiting_.size() == kBatch) {
            evaluate();
        }
    }

    FileEvaluation finish(const std::string& cut) {
        evaluate();
        outcome_.cut = cut;
        outcome_.offShell = check_.offShell();
        outcome_.unbalanced = check_.unbalanced();
        std::ranges::copy(check_.warnings(), std::back_inserter(outcome_.warnings));
        const auto warnIf = [&](bool condition, std::string text) {
            if (condition) {
                outcome_.warnings.push_back(std::move(text));
            }
        };
        warnIf(!cut.empty(), fmt::format("the file is cut short: {}. Its whole events were read", cut));
        warnIf(outcome_.skipped == events_,
               fmt::format("the file has {}, and none that is {}", counted(outcome_.skipped, "event", "events"),
                           namedProcess(me_) ? processName(namedProcess(me_).value_or(Process::GgTtg))
                                             : "g g -> t t~ with up to three gluons"));

        warnIf(
            outcome_.tally.invalid > 0,
            fmt::format(
                "{} no result (first {}). Such an event is malformed, off shell, unbalanced or on "
                "a pole, or has an energy that is not positive, a negative alpha_s or a value that is not finite",
                counted(outcome_.tally.invalid, "event has", "events have"), firstInvalid_));
        const Differences& differences = outcome_.fromFile;
        // The file's values may have been computed in f32, or printed with few digits.
        warnIf(differences.worst > toleranceOf(amplitude::Precision::F32),
               fmt::format(
                   "the results differ from its me2 column by up to {:.3g} of their value, in event {}. Was that "
                   "made with me.top_mass = {} and me.top_width = {}?",
                   differences.worst, differences.worstEvent, outcome_.parameters.topMass.value,
                   outcome_.parameters.topWidth.value));
        return outcome_;
    }

private:
    struct Group {
        std::unique_ptr<amplitude::Engine> engine;
        std::vector<amplitude::Momentum> momenta;
        std::vector<double> alphaS;
        std::vector<double> me2;
    };

    struct Waiting {
        std::uint64_t number;
        std::size_t line;
        const Group* group;  ///< null if the event is malformed, off shell or unbalanced

        std::size_t place;
        std::optional<double> expected;
    };

    void noteMalformed(std::uint64_t number, const db::FileEvent& event) {
        constexpr std::uint64_t kMostNamed = 20;
        if (outcome_.malformed++ < kMostNamed) {
            outcome_.warnings.push_back(fmt::format("event {}, line {}: {}", number, event.line, event.fault));
        }
        leaveOut(number, event);
    }

    void leaveOut(std::uint64_t number, const db::FileEvent& event) {
        waiting_.push_back({number, event.line, nullptr, 0, std::nullopt});
        ++outcome_.tally.invalid;
    }

    void queue(std::uint64_t number, db::FileEvent& event, Process process) {
        const ModelParameters& parameters = outcome_.parameters;
        ++outcome_.byProcess[process];
        const bool moved = parameters.topsMayBeOffShell && putTopsOnShell(event, parameters.topMass.value);
        if (!check_.add(number, event, process)) {
            leaveOut(number, event);
            return;
        }
        outcome_.putOnShell += moved ? 1 : 0;
        Group& group = groups_[process];
        waiting_.push_back({number, event.line, &group, group.alphaS.size(), event.me2});
        const auto momenta = std::span(event.momenta).first(particlesOf(process));
        group.momenta.insert(group.momenta.end(), momenta.begin(), momenta.end());
        const std::optional<double> own =
            parameters.alphaS.from == ModelParameter::From::Settings ? std::nullopt : event.alphaS;
        group.alphaS.push_back(own.value_or(parameters.alphaS.value));
        outcome_.ownAlphaS += own ? 1U : 0U;
    }

    void evaluate() {
        for (auto& [process, group] : groups_) {
            if (!group.engine) {
                const Backend backend = outcome_.backend;
                amplitude::Config config = amplitudeConfigOf(me_, process, backend);
                config.topMass = outcome_.parameters.topMass.value;
                config.topWidth = outcome_.parameters.topWidth.value;
                OpenEngine opened = openEngine(aie_, config, backend);
                group.engine = cluster_ != nullptr ? shareOut(std::move(opened.engine), config, *cluster_)
                                                   : std::move(opened.engine);
                outcome_.emulated = opened.emulated;
                outcome_.device = group.engine->device();
            }
            group.me2.resize(group.alphaS.size());
            outcome_.tally += group.engine->evaluate({group.momenta, group.alphaS}, group.me2);
            group.momenta.clear();
            group.alphaS.clear();
        }
        for (const Waiting& event : waiting_) {
            const double me2 = event.group != nullptr ? event.group->me2[event.place] : std::nan("");
            outcome_.evaluated += std::isnan(me2) ? 0U : 1U;
            if (std::isnan(me2) && firstInvalid_.empty()) {
                firstInvalid_ = fmt::format("event {}, line {}", event.number, event.line);
            }
            if (event.expected && !std::isnan(me2)) {
                outcome_.fromFile.add(event.number, me2, *event.expected);
            }
            take_(event.number, me2);
        }
        waiting_.clear();
    }

    MatrixElementSettings me_;
    AieSettings aie_;
    const std::function<void(std::uint64_t, double)>& take_;
    Cluster* cluster_;
    KinematicsCheck check_;
    FileEvaluation outcome_;
    std::map<Process, Group> groups_;
    std::vector<Waiting> waiting_;
    std::uint64_t events_ = 0;
    std::string firstInvalid_;
};

}  // namespace

FileEvaluation evaluateFile(const std::filesystem::path& path, const Settings& settings, Backend backend,
                            const std::function<void(std::uint64_t event, double me2)>& take, Cluster* cluster) {
    const std::unique_ptr<db::EventFile> file = db::openEvents(path);
    const std::optional<Process> own = file->process();
    const auto me = settings.sections.get<MatrixElementSettings>();
    MatrixElementSettings chosen = me;
    if (backend == Backend::Aie && !own && !namedProcess(me)) {
        chosen.process = MatrixElementSettings::Process::GgTtg;
    }
    Evaluator evaluator(chosen, settings.sections.get<AieSettings>(),
                        chooseParameters(me, settings.typed, file->model()), backend, take, cluster);
    if (const std::optional<Process> named = namedProcess(me); own && named && own != named) {
        throw InputError(fmt::format("{}: has the columns of {}, not of {}", path.string(), processName(*own),
                                     processName(*named)));
    }
    for (db::FileEvent event; file->next(event);) {
        evaluator.add(event);
    }
    return evaluator.finish(file->cut());
}

}  // namespace beambench::bench
