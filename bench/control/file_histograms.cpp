#include "bench/control/file_histograms.hpp"

#include <fmt/format.h>

#include "bench/control/records.hpp"
#include "db/inspect.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::bench {
namespace {

std::vector<Histogram> withFits(const std::vector<Counted>& counted) {
    std::vector<Histogram> all;
    std::ranges::transform(counted, std::back_inserter(all), fitted);
    return all;
}

/// Switches off the sections that these channels cannot fill, and returns why.
std::string leaveOutUnfillable(HistogramSections& sections, const DataChannels& channels) {
    std::string causes;
    for (auto& section : sections) {
        try {
            std::ignore = Filler(definitionsOf(HistogramSections{section}), channels);
        } catch (const InputError& error) {
            section.second.active = Switch::Off;
            causes += fmt::format("{}. ", error.what());
        }
    }
    return causes;
}

}  // namespace

Reply FileHistograms::count(const CountHistograms& wanted, Settings settings,
                            const std::filesystem::path& database) {
    if (db::recognize(settings.calo.sourceAt(wanted.file)) != db::FileFormat::Midas ||
        !db::RunReader(wanted.file).header()) {
        throw InputError(wanted.file.filename().string() +
                         " is a recording, and not yet a run. Replay it to make its spectra");
    }
    settings.typed.clear();
    HistogramSections sections = histogramsIn(wanted.definitions);
    const auto countWith = [&](const MakeFiller& make) {
        return countRuns({{std::filesystem::absolute(wanted.file).string()}}, make, settings, database);
    };
    if (!wanted.withRunsOwn) {
        const CountedRuns counted = countWith([&](const Settings& /*ofRun*/, DataChannels channels) {
            return Filler(definitionsOf(sections), std::move(channels));
        });
        return {.note = fmt::to_string(fmt::join(counted.flaws, "; ")),
                .histograms = std::make_shared<RunHistograms>(RunHistograms{withFits(counted.histograms)})};
    }

    db::Database opened(database);
    Basis basis{wanted.file, std::filesystem::last_write_time(wanted.file), listSettings(settings),
                listSets(opened, "energy_scale").rows};
    std::erase_if(basis.settings, [](const auto& setting) { return setting.first.starts_with("histogram."); });
    if (basis != basis_) {
        basis_ = {};
        const CountedRuns counted = countWith([&](const Settings& ofRun, const DataChannels& channels) {
            runsOwn_ = ofRun.sections.named<HistogramSettings>();
            return Filler(usualSpectra(channels), channels, Filler::Limits::None);
        });
        spectra_ = counted.histograms;
        flaws_ = fmt::to_string(fmt::join(counted.flaws, "; "));
        filler_ = std::make_unique<Filler>(std::vector<Definition>(), counted.channels);
        basis_ = std::move(basis);
    }
    sections.insert(runsOwn_.begin(), runsOwn_.end());
    const std::string causes = leaveOutUnfillable(sections, filler_->channels());
    for (const auto& [name, old] : defined_) {
        if (old.active == Switch::On) {
            sections.emplace(name, HistogramSettings{.active = Switch::Off});
        }
    }
    const auto fillNew = [&](Filler& added) {
        const auto lend = [&](const Settings& /*ofRun*/, const DataChannels& /*channels*/) {
            return std::move(added);
        };
        if (std::optional<Filler> filled = countWith(lend).filler) {
            added = std::move(*filled);
        }
    };
    filler_->redefine(sections, fillNew, "");
    defined_ = sections;
    return {.note = causes + flaws_,
            .histograms =
                std::make_shared<RunHistograms>(RunHistograms{withFits(filler_->counted()), withFits(spectra_)})};
}

}  // namespace beambench::bench
