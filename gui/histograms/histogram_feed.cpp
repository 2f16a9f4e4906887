#include "gui/histograms/histogram_feed.hpp"

#include <utility>

#include "gui/histograms/edits.hpp"

namespace beambench::gui {

std::optional<bench::HistogramSections::value_type> sectionOf(const bench::Histogram& histogram) {
    try {
        const bench::HistogramSections all = bench::histogramsIn(histogram.definition);
        return all.empty() ? std::nullopt : std::optional(*all.begin());
    } catch (const InputError&) {
        return std::nullopt;  // it comes from a bench of another version
    }
}

std::vector<std::string> assignmentsOfSections(const bench::HistogramSections& sections) {
    std::vector<std::string> all;
    for (const auto& [name, own] : sections) {
        std::ranges::copy(bench::assignmentsFor(name, own), std::back_inserter(all));
    }
    return all;
}

HistogramFeed::HistogramFeed(Session& session, Message* message)
    : session_(session),
      message_(message),
      defining_(session, "defining", message),
      counting_(session, "counting", message) {}

void HistogramFeed::record(const bench::Snapshot& now) {
    runHasHistograms_ = now.histograms != nullptr;
    if (const bench::Reply* reply = defining_.take(now)) {
        if (changesBefore_ && !reply->error.empty()) {
            session_.settings.resetTo(*changesBefore_);
        }
        changesBefore_.reset();
    }
}

void HistogramFeed::followFile(const bench::Snapshot& now) {
    if (const bench::Reply* reply = counting_.take(now)) {
        ofFile_ = reply->histograms;
    }
    const std::pair wanted(session_.file, session_.settings.revision());
    if (counted_ == wanted) {
        return;
    }
    if (counted_ && counted_->first != wanted.first) {
        counting_.cancel();
        ofFile_.reset();
    } else if (counting_.isWaiting()) {
        return;
    }
    counted_ = wanted;
    counting_.ask(bench::CountHistograms{
        session_.file,
        assignmentsOfSections(session_.settings.values().sections.named<bench::HistogramSettings>())});
}

bool HistogramFeed::follow(const bench::Snapshot& now) {
    constexpr int kPeriodMs = 250;  // the processors' histograms change with every snapshot
    const bool isFile = !session_.file.empty();
    if (isFile) {
        followFile(now);
    } else if (std::exchange(counted_, std::nullopt)) {
        ofFile_.reset();
        message_->tell({});
    }
    const std::shared_ptr<const bench::RunHistograms> latest = isFile ? ofFile_ : now.histograms;
    const bool isRevised = std::exchange(revision_, session_.settings.revision()) != session_.settings.revision();
    if (std::exchange(shown_, latest) == latest && !isRevised && sinceDrawn_.isValid() &&
        !sinceDrawn_.hasExpired(kPeriodMs)) {
        return false;
    }
    sinceDrawn_.start();
    ofProcessors_ = now.run ? now.run->monitoring.histograms : std::vector<bench::Histogram>();
    std::erase_if(ofProcessors_, [](const bench::Histogram& each) { return each.entries() == 0; });
    subject_ = now.run ? subjectOf(*now.run) : text(session_.file.filename().string());
    const bool hasEnded =
        now.run && !now.run->files.empty() && bench::nextState(now.state, bench::Transition::Start);
    file_ = isFile || !hasEnded ? session_.file : now.run->files.front();
    std::vector<std::string> definitions;
    for (const bench::Histogram& each :
         shown_ ? std::span(shown_->defined) : std::span<const bench::Histogram>()) {
        std::ranges::copy(each.definition, std::back_inserter(definitions));
    }
    if (std::exchange(definitions_, definitions) != definitions || isRevised) {
        gatherOwn();
    }
    return true;
}

void HistogramFeed::gatherOwn() {
    own_.clear();
    message_->attempt([&] { own_ = bench::histogramsIn(definitions_); });
    for (const auto& [name, section] : session_.settings.values().sections.named<bench::HistogramSettings>()) {
        if (section.active == bench::Switch::On) {
            own_.emplace(name, section);
        }
    }
}

QStringList HistogramFeed::names() const {
    QStringList all;
    const auto add = [&](const std::vector<bench::Histogram>& histograms) {
        std::ranges::transform(histograms, std::back_inserter(all),
                               [](const auto& each) { return text(each.name); });
    };
    if (shown_) {
        add(shown_->defined);
    }
    for (const auto& [name, section] : own_) {
        if (section.perChannel == bench::Switch::Off || !shown_) {
            all << text(name);
        }
    }
    if (shown_) {
        add(shown_->spectra);
    }
    add(ofProcessors_);
    all.removeDuplicates();
    return all;
}

const bench::Histogram* HistogramFeed::find(const std::string& name) const {
    for (const auto* all : {shown_ ? &shown_->defined : &ofProcessors_, shown_ ? &shown_->spectra : &ofProcessors_,
                            &ofProcessors_}) {
        if (const auto found = std::ranges::find(*all, name, &bench::Histogram::name); found != all->end()) {
            return &*found;
        }
    }
    return nullptr;
}

std::optional<bench::HistogramSections::value_type> HistogramFeed::editable(const std::string& name) const {
    if (const auto found = own_.find(name); found != own_.end()) {
        return *found;
    }
    const bench::Histogram* histogram = find(name);
    const auto section = histogram != nullptr ? sectionOf(*histogram) : std::nullopt;
    if (!section) {
        return std::nullopt;
    }
    bench::HistogramSettings copy = section->second;
    if (const QStringList place = text(histogram->channel).split(':', Qt::SkipEmptyParts); !place.isEmpty()) {
        const QString cut =
            (place.size() > 1 ? "crate == " + place.front() + " && " : "") + "channel == " + place.back();
        copy.cut = cut.toStdString() + (copy.cut.empty() ? "" : " && (" + copy.cut + ")");
        copy.perChannel = bench::Switch::Off;
        copy.title = histogram->title;
    }
    QStringList taken;
    std::ranges::transform(own_, std::back_inserter(taken), [](const auto& each) { return text(each.first); });
    return bench::HistogramSections::value_type(freshNameFor(text(name), taken), copy);
}

void HistogramFeed::define(const bench::HistogramSections& sections) {
    const std::vector<std::string> assignments = assignmentsOfSections(sections);
    bench::HistogramSections all = bench::histogramsIn(assignments);
    all.insert(own_.begin(), own_.end());
    std::ignore = bench::definitionsOf(all);
    const bool isLive = session_.file.empty() && runHasHistograms_;
    if (isLive && !changesBefore_) {
        changesBefore_ = session_.settings.changes();
    }
    for (const auto& [name, section] : sections) {
        session_.settings.setHistogram(name, section);
    }
    if (isLive) {
        defining_.ask(bench::DefineHistograms{assignments});
    }
    if (isLive && !defining_.isWaiting()) {
        session_.settings.resetTo(std::exchange(changesBefore_, std::nullopt).value_or(EditedSettings::Changes()));
    }
    gatherOwn();
}

void HistogramFeed::clear() {
    if (!session_.file.empty()) {
        throw InputError("An open file always shows all of its events.");
    }
    defining_.ask(bench::ClearHistograms{});
}

}  // namespace beambench::gui
