#include "bench/histograms/coincidences.hpp"

#include <algorithm>

namespace beambench::bench {

Coincidences::Coincidences(std::size_t channels, double windowNs, Take take)
    : windowNs_(windowNs), take_(std::move(take)), lanes_(channels), emptyLanes_(channels) {}

void Coincidences::add(const SeenEvent& hit) {
    if (std::isnan(hit.stampNs)) {
        take_(hit);
        return;
    }
    // A channel's own stamps go back only if the digitizer's clock has started again.
    if (hit.stampNs < lanes_.at(hit.stampedChannel).latestNs - windowNs_) {
        finish();
    }
    Lane& lane = lanes_[hit.stampedChannel];
    lane.latestNs = hit.stampNs;
    if (hit.stampNs < open_.stampNs) {
        ++tooLate_;
        take_(hit);
        return;
    }
    emptyLanes_ -= lane.waiting++ == 0 ? 1U : 0U;
    heap_.push_back({arrivals_++, hit});
    std::ranges::push_heap(heap_, std::greater());
    while (emptyLanes_ == 0 || heap_.size() > kMostWaiting) {
        takeEarliest();
    }
}

void Coincidences::finish() {
    while (!heap_.empty()) {
        takeEarliest();
    }
    close();
    std::ranges::fill(lanes_, Lane());
}

void Coincidences::takeEarliest() {
    std::ranges::pop_heap(heap_, std::greater());
    const SeenEvent& hit = heap_.back().hit;
    if (!(hit.stampNs <= open_.stampNs + windowNs_)) {
        close();
        open_.stampNs = hit.stampNs;
        open_.fill = hit.fill;
    }
    const double laterNs = hit.stampNs - open_.stampNs;
    for (const SeenEvent::Peak& peak : hit.peaks) {
        open_.peaks.emplace_back(peak).laterNs = laterNs;
    }
    for (const SeenEvent::Cluster& cluster : hit.clusters) {
        open_.clusters.emplace_back(cluster).timeNs += laterNs;
    }
    emptyLanes_ += --lanes_[hit.stampedChannel].waiting == 0 ? 1U : 0U;
    heap_.pop_back();
}

void Coincidences::close() {
    if (!std::isnan(open_.stampNs)) {
        take_(open_);
    }
    open_.clear();
}

}  // namespace beambench::bench
