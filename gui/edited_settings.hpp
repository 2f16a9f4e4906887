#pragma once

#include "bench/api/bench.hpp"
#include "bench/settings/analysis_settings.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::gui {

/// The settings of a run's header or of a server. Those that this program does not know are left out.
[[nodiscard]] bench::Settings settingsFrom(const db::SettingList& list);

/// The settings for the next run: those of the set-up's file, or of the server, with the window's changes on top.
class EditedSettings {
public:
    struct Changes {
        std::vector<std::string> common;
        std::map<std::string, std::vector<std::string>> bySource;
    };

    /// It keeps the assignments of `setup` equal to the changes that are in force.
    explicit EditedSettings(bench::Setup& setup) : setup_(setup), changes_{setup.assignments} { reload(); }

    /// While there is an error, these are the last values that could be read.
    [[nodiscard]] const bench::Settings& values() const { return values_; }
    [[nodiscard]] const std::string& error() const { return error_; }
    /// It grows whenever the values may have changed.
    [[nodiscard]] std::uint64_t revision() const { return revision_; }
    /// Whether something has changed since the last start that a run takes over only when it starts.
    [[nodiscard]] bool awaitsStart() const { return awaitsStart_; }

    /// Each replaces any earlier change of its setting, even a bad one. If one is refused, it throws InputError
    /// and changes nothing.
    void set(const std::vector<std::string>& assignments);
    /// The same for changes that suit only the present source, such as a threshold in its unit.
    void setForSource(const std::vector<std::string>& assignments);
    /// Makes a file the source, or with an empty path the digitizer. Files with the same folder and ending count
    /// as one.
    void chooseSource(const std::filesystem::path& file);
    /// One that is not active is removed.
    void setHistogram(const std::string& name, const bench::HistogramSettings& wanted);
    [[nodiscard]] const Changes& changes() const { return changes_; }
    /// Drops all changes but these.
    void resetTo(Changes changes);
    /// Takes another file, and drops all changes. Throws InputError.
    void useFile(const std::filesystem::path& file);
    /// An attached window's changes go on top of these, and not of its own file.
    void useServers(const db::SettingList& list);
    /// Reads the file again, as the run does.
    void noteStart();

private:
    void reload();
    void replaceIn(std::vector<std::string>& changes, const std::vector<std::string>& assignments);

    bench::Setup& setup_;
    Changes changes_;
    std::filesystem::path file_;  ///< the source, unless it is the digitizer
    std::string source_;          ///< its key in the changes
    std::optional<db::SettingList> servers_;
    bench::Settings base_;  ///< without the changes
    bench::Settings values_;
    std::string error_;
    std::uint64_t revision_ = 0;
    bool awaitsStart_ = false;
};

}  // namespace beambench::gui
