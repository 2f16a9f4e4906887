#include "gui/edited_settings.hpp"

#include <utility>

#include "beambench/errors.hpp"
#include "bench/support/log.hpp"
#include "gui/widgets.hpp"

namespace beambench::gui {
namespace {

std::string settingNamedIn(const std::string& assignment) {
    return text(assignment).section('=', 0, 0).trimmed().toLower().toStdString();
}

}  // namespace

bench::Settings settingsFrom(const db::SettingList& list) {
    bench::Settings settings;
    for (const db::SettingChange& change : db::changesBetween(listSettings(settings), list)) {
        try {
            if (change.after) {
                applyAssignment(settings, change.key + '=' + *change.after);
            }
        } catch (const InputError& error) {
            bench::logInfo(std::string("the window leaves out a setting of another version: ") + error.what());
        }
    }
    return settings;
}

void EditedSettings::reload() {
    ++revision_;
    setup_.assignments = changes_.common;
    try {
        base_ = servers_ ? settingsFrom(*servers_) : bench::loadSettings(setup_.settingsFile, {});
        const bench::Settings::DigitizerChoice digitizer =
            bench::loadSettings({}, changes_.common, base_).digitizer;
        source_ = file_.empty() ? digitizer.kind + ' ' + digitizer.address
                                : (std::filesystem::absolute(file_).parent_path() / file_.extension()).string();
        std::ranges::copy(changes_.bySource[source_], std::back_inserter(setup_.assignments));
        values_ = bench::loadSettings({}, setup_.assignments, base_);
        error_.clear();
    } catch (const std::exception& error) {
        error_ = error.what();
    }
}

void EditedSettings::replaceIn(std::vector<std::string>& changes, const std::vector<std::string>& assignments) {
    std::ignore = bench::loadSettings({}, assignments);
    std::set<std::string> keys;
    std::ranges::transform(assignments, std::inserter(keys, keys.end()), settingNamedIn);
    for (std::vector<std::string>* old : {&changes, &changes_.bySource[source_]}) {
        std::erase_if(*old, [&](const std::string& each) { return keys.contains(settingNamedIn(each)); });
    }
    std::ranges::copy(assignments, std::back_inserter(changes));
    awaitsStart_ = true;
    reload();
}

void EditedSettings::set(const std::vector<std::string>& assignments) {
    replaceIn(changes_.common, assignments);
}

void EditedSettings::setForSource(const std::vector<std::string>& assignments) {
    replaceIn(changes_.bySource[source_], assignments);
}

void EditedSettings::chooseSource(const std::filesystem::path& file) {
    if (std::exchange(file_, file) != file) {
        reload();
    }
}

void EditedSettings::setHistogram(const std::string& name, const bench::HistogramSettings& wanted) {
    const auto inBase = base_.sections.named<bench::HistogramSettings>();
    const auto before = inBase.find(name);
    std::erase_if(changes_.common, [&](const std::string& old) {
        return settingNamedIn(old).starts_with("histogram." + name + '.');
    });
    if (wanted.active == bench::Switch::On || before != inBase.end()) {
        std::ranges::copy(
            assignmentsFor(name, wanted, before != inBase.end() ? before->second : bench::HistogramSettings()),
            std::back_inserter(changes_.common));
    }
    reload();
}

void EditedSettings::resetTo(Changes changes) {
    changes_ = std::move(changes);
    reload();
}

void EditedSettings::useFile(const std::filesystem::path& file) {
    std::ignore = bench::loadSettings(file, {});
    setup_.settingsFile = file;
    awaitsStart_ = true;
    resetTo({});
}

void EditedSettings::useServers(const db::SettingList& list) {
    if (std::exchange(servers_, list) != list) {
        reload();
    }
}

void EditedSettings::noteStart() {
    awaitsStart_ = false;
    reload();
}

}  // namespace beambench::gui
