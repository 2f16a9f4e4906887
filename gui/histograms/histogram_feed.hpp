#pragma once

#include "bench/histograms/definition.hpp"
#include "gui/inquiry.hpp"

namespace beambench::gui {

/// The name of the section [histogram.NAME] that a histogram comes from, and its settings. Nothing for a
/// processor's.
[[nodiscard]] std::optional<bench::HistogramSections::value_type> sectionOf(const bench::Histogram& histogram);

/// The histograms of the run or of the open file, and the way to change them.
class HistogramFeed {
public:
    /// `message` shows what goes wrong.
    HistogramFeed(Session& session, Message* message);

    /// Takes the replies to changes. Call it for every snapshot.
    void record(const bench::Snapshot& now);
    /// Returns whether there is anything new to draw.
    bool follow(const bench::Snapshot& now);

    /// The user's own come first, even those that no run has filled yet.
    [[nodiscard]] QStringList names() const;
    /// Null if there are no counts of that name.
    [[nodiscard]] const bench::Histogram* find(const std::string& name) const;
    /// The user's own: those of the settings, and those that the shown run has.
    [[nodiscard]] const bench::HistogramSections& own() const { return own_; }
    /// The section that an edit of that histogram makes. For a channel's spectrum it is a copy with another name.
    [[nodiscard]] std::optional<bench::HistogramSections::value_type> editable(const std::string& name) const;
    [[nodiscard]] const QString& subject() const { return subject_; }
    /// The first file of the run that is shown. Empty while that is still being written.
    [[nodiscard]] const std::filesystem::path& file() const { return file_; }

    /// Changes these sections in the settings, and in the run or the file that is shown. Throws InputError. If the
    /// run refuses them later, the settings are changed back.
    void define(const bench::HistogramSections& sections);
    void clear();
    /// Counts the open file again, as after a new energy scale.
    void recount() { counted_.reset(); }

private:
    void followFile(const bench::Snapshot& now);
    void gatherOwn();

    Session& session_;
    Message* message_;
    Inquiry defining_;
    Inquiry counting_;
    std::optional<EditedSettings::Changes> changesBefore_;  ///< while a change waits for the run's answer
    bool runHasHistograms_ = false;
    std::optional<std::pair<std::filesystem::path, std::uint64_t>> counted_;  ///< with the settings' revision

    std::shared_ptr<const bench::RunHistograms> shown_;
    std::shared_ptr<const bench::RunHistograms> ofFile_;
    std::vector<bench::Histogram> ofProcessors_;
    QElapsedTimer sinceDrawn_;
    std::vector<std::string> definitions_;  ///< of the user's own in shown_
    bench::HistogramSections own_;
    std::uint64_t revision_ = 0;
    QString subject_;
    std::filesystem::path file_;
};

/// All the settings of these sections, as for --set.
[[nodiscard]] std::vector<std::string> assignmentsOfSections(const bench::HistogramSections& sections);

}  // namespace beambench::gui
