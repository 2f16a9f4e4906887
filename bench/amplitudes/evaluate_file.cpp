#include "bench/amplitudes/evaluate_file.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/amplitudes/kinematics_check.hpp"
#include "bench/cluster/shared_amplitudes.hpp"

namespace beambench::bench {
namespace {

using amplitude::Process;

constexpr std::size_t kBatch = std::size_t{1} << 15;

class Evaluator {
public:
    Evaluator(const Settings& settings, Backend backend, const std::function<void(std::uint64_t, double)>& take,
              Cluster* cluster)
        : settings_(settings),
          take_(take),
          cluster_(cluster),
          check_(settings.me.topMass),
          outcome_{chooseAmplitudeBackend(backend)} {}

    void add(const db::FileEvent& event) {
        const std::uint64_t number = outcome_.evaluated + outcome_.skipped;
        if (!event.process || *event.process != namedProcess(settings_).value_or(*event.process)) {
            ++outcome_.skipped;
            return;
        }
        const Process process = *event.process;
        check_.add(number, event, process);
        Group& group = groups_[process];
        waiting_.push_back({number, event.line, &group, group.alphaS.size(), event.me2});
        const auto momenta = std::span(event.momenta).first(particlesOf(process));
        group.momenta.insert(group.momenta.end(), momenta.begin(), momenta.end());
        group.alphaS.push_back(event.alphaS.value_or(settings_.me.alphaS));
        withoutAlphaS_ += event.alphaS ? 0U : 1U;
        ++outcome_.evaluated;
        ++outcome_.byProcess[process];
        if (waiting_.size() == kBatch) {
            evaluate();
        }
    }

    FileEvaluation finish(const std::string& cut) {
        evaluate();
        outcome_.cut = cut;
        outcome_.offShell = check_.offShell();
        outcome_.unbalanced = check_.unbalanced();
        outcome_.warnings = check_.warnings();
        const auto warnIf = [&](bool condition, std::string text) {
            if (condition) {
                outcome_.warnings.push_back(std::move(text));
            }
        };
        warnIf(!cut.empty(), fmt::format("the file is cut short: {}. Its whole events were read", cut));
        warnIf(outcome_.evaluated == 0,
               fmt::format("none of its {} events is {}", outcome_.skipped,
                           namedProcess(settings_) ? processName(namedProcess(settings_).value_or(Process::GgTtg))
                                                   : "g g -> t t~ with up to two gluons"));
        warnIf(withoutAlphaS_ > 0, fmt::format("{} events give no alpha_s, and take me.alpha_s, {}",
                                               withoutAlphaS_, settings_.me.alphaS));
        warnIf(outcome_.tally.invalid > 0,
               fmt::format("{} events have no result (first {}): they are off shell, unbalanced or on a pole, an "
                           "energy is not positive, alpha_s is negative, or a value is not finite",
                           outcome_.tally.invalid, firstInvalid_));
        const Differences& differences = outcome_.fromFile;
        // A file's values may be from f32, or printed short.
        warnIf(differences.worst > toleranceOf(amplitude::Precision::F32),
               fmt::format(
                   "the results differ from its me2 column by up to {:.3g} of their value, in event {}. Was that "
                   "made with me.top_mass = {} and me.top_width = {}?",
                   differences.worst, differences.worstEvent, settings_.me.topMass, settings_.me.topWidth));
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
        const Group* group;
        std::size_t place;
        std::optional<double> expected;
    };

    void evaluate() {
        for (auto& [process, group] : groups_) {
            if (!group.engine) {
                const Backend backend = outcome_.backend;
                OpenEngine opened = openEngine(settings_, amplitudeConfigOf(settings_, process, backend), backend);
                group.engine = cluster_ != nullptr ? shareOut(std::move(opened.engine), process, *cluster_)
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
            const double me2 = event.group->me2[event.place];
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

    const Settings& settings_;
    const std::function<void(std::uint64_t, double)>& take_;
    Cluster* cluster_;
    KinematicsCheck check_;
    FileEvaluation outcome_;
    std::map<Process, Group> groups_;
    std::vector<Waiting> waiting_;
    std::uint64_t withoutAlphaS_ = 0;
    std::string firstInvalid_;
};

}  // namespace

FileEvaluation evaluateFile(const std::filesystem::path& path, const Settings& settings, Backend backend,
                            const std::function<void(std::uint64_t event, double me2)>& take, Cluster* cluster) {
    const std::unique_ptr<db::EventFile> file = db::openEvents(path);
    const std::optional<Process> own = file->process();
    Settings chosen = settings;
    if (backend == Backend::Aie && !own && !namedProcess(settings)) {
        chosen.me.process = Settings::MatrixElements::Process::GgTtg;
    }
    Evaluator evaluator(chosen, backend, take, cluster);
    if (const std::optional<Process> named = namedProcess(settings); own && named && own != named) {
        throw InputError(fmt::format("{}: has the columns of {}, not of {}", path.string(), processName(*own),
                                     processName(*named)));
    }
    for (db::FileEvent event; file->next(event);) {
        evaluator.add(event);
    }
    return evaluator.finish(file->cut());
}

}  // namespace beambench::bench
