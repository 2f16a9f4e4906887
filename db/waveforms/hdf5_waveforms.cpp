// Waveforms in HDF5 files: plain datasets, and the tables of LEGEND's LH5.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "beambench/calo.hpp"
#include "db/io/bytes.hpp"
#include "db/io/progress.hpp"
#include "db/waveforms/hdf5_sets.hpp"
#include "db/waveforms/lh5_codecs.hpp"
#include "db/waveforms/readers.hpp"

namespace beambench::db {
namespace {

/// One set, open for reading.
class SetReader {
public:
    SetReader(const hdf5::Input& file, WaveformSet own)
        : file_(&file), set_(std::move(own)), values_(file.open(*set_.values)) {
        if (set_.codec.empty()) {
            return;
        }
        if (set_.codec != kRadware && set_.codec != "uleb128_zigzag_diff") {
            file.fail(fmt::format("{} is compressed with the unknown codec {:.80}", set_.path, set_.codec));
        }
        ends_ = file.open(*file.find(set_.path + "/values/encoded_data/cumulative_length")).all();
        shift_ = file.number(set_.path + "/values", "codec_shift").value_or(0);
    }

    [[nodiscard]] const WaveformSet& set() const { return set_; }

    /// The column of that name beside the table. Empty if there is none with a number for each row.
    [[nodiscard]] std::vector<double> column(const char* name) const {
        const hdf5::Array* array = set_.isTable ? file_->find(set_.parent() + name) : nullptr;
        std::vector<double> all = array != nullptr && array->shape == std::vector{set_.rows}
                                      ? file_->open(*array).all()
                                      : std::vector<double>();
        return std::ranges::all_of(all, [](double own) { return own >= 0 && own < UINT32_MAX; })
                   ? all
                   : std::vector<double>();
    }

    /// Passes on one of a row's channels, under the number `channel`.
    void read(std::uint64_t row, std::uint64_t own, std::uint32_t channel, const TakeSamples& take) {
        if (!set_.codec.empty()) {
            take(channel, 0, unpack(row));
            return;
        }
        constexpr std::uint64_t kPieceSamples = 1 << 20;
        const hdf5::Array& array = values_.array();
        for (std::uint64_t first = 0; first < set_.samples; first += kPieceSamples) {
            std::vector<std::uint64_t> start{row, own, first};
            start.erase(start.begin() + std::ssize(array.shape) - 1, start.end() - 1);
            const std::size_t count = std::min(kPieceSamples, set_.samples - first);
            if (array.isInteger && array.bytes <= 2 && set_.gain == 1 && set_.zero == 0) {
                take(channel, first,
                     array.isSigned ? Samples(piece(start, count, signed_))
                                    : Samples(piece(start, count, unsigned_)));
            } else {
                piece(start, count, reals_);
                std::ranges::for_each(reals_, [&](double& value) { value = set_.zero + (set_.gain * value); });
                take(channel, first, reals_);
            }
        }
    }

private:
    static constexpr std::string_view kRadware = "radware_sigcompress";

    template <class T>
    std::span<const T> piece(std::span<const std::uint64_t> start, std::size_t count, std::vector<T>& room) const {
        room.resize(count);
        values_.read<T>(start, room);
        return room;
    }

    std::span<const double> unpack(std::uint64_t row) {
        constexpr double kMostBytesForSample = 16;
        const double first = row > 0 ? ends_[row - 1] : 0;
        const double bytes = ends_[row] - first;
        reals_.resize(set_.samples);
        if (first >= 0 && bytes >= 1 && bytes <= kMostBytesForSample * static_cast<double>(set_.samples) &&
            ends_[row] <= static_cast<double>(values_.array().shape[0])) {
            piece(std::array{static_cast<std::uint64_t>(first)}, static_cast<std::size_t>(bytes), packed_);
            if (set_.codec == kRadware ? decodeRadware(packed_, shift_, reals_)
                                       : decodeZigzagSteps(packed_, reals_)) {
                return reals_;
            }
        }
        file_->fail(fmt::format("row {} of {} is damaged: it does not unpack to {} samples", row, set_.path,
                                set_.samples));
    }

    const hdf5::Input* file_;
    WaveformSet set_;
    hdf5::InputArray values_;
    std::vector<double> ends_;
    double shift_ = 0;
    std::vector<std::uint8_t> packed_;
    std::vector<std::int16_t> signed_;
    std::vector<std::uint16_t> unsigned_;
    std::vector<double> reals_;
};

/// Where all channels have the same events, a record is one row of each. Otherwise it is one channel's hit.
class Hdf5Waveforms final : public WaveformFile {
public:
    explicit Hdf5Waveforms(const WaveformSource& source)
        : file_(source.path), progress_("reading " + source.path.filename().string()) {
        if (source.dataset.empty() && file_.text("", "bank_set")) {
            file_.fail("is an export of beambench's: give the run's own file");
        }
        for (WaveformSet& set : chooseWaveformSets(file_, source.dataset)) {
            sets_.emplace_back(file_, std::move(set));
        }
        const WaveformSet& first = sets_.front().set();
        ownTraits() = {.form = first.isTable ? "LH5 tables" : "datasets",
                       .sampleNs = first.sampleNs,
                       .firstSampleNs = first.firstSampleNs,
                       .unit = first.unit,
                       .isUnsigned = first.codec.empty() && !first.values->isSigned};
        seconds_ = sets_.front().column("timestamp");
        if (std::ranges::all_of(sets_, [&](const SetReader& own) {
                return own.set().rows == first.rows && own.column("timestamp") == seconds_ &&
                       inputsOf(own).size() <= 1;
            })) {
            nameChannels();
            records_ = first.rows;
        } else {
            listHits();
        }
    }

    std::optional<RecordInfo> next(const TakeSamples& take) override {
        if (next_ == records_) {
            return std::nullopt;
        }
        if (hits_.empty()) {
            for (std::uint32_t channel = 0; SetReader & own : sets_) {
                for (std::uint64_t c = 0; c < own.set().channels; ++c) {
                    own.read(next_, c, channel++, take);
                }
            }
        } else {
            sets_[hits_[next_].set].read(hits_[next_].row, 0, hits_[next_].channel, take);
        }
        RecordInfo info;
        if (!seconds_.empty()) {
            // Smaller times count from the digitizer's start, and not from 1970.
            constexpr double kEarliestDate = 1e9;
            info.timeNs = 1e9 * (seconds_[next_] - seconds_.front());
            info.unixNs = seconds_[next_] > kEarliestDate ? std::llround(1e9 * seconds_[next_]) : 0;
        }
        progress_.set(++next_, records_);
        return info;
    }

    std::optional<std::uint64_t> seek(std::uint64_t record) override {
        return next_ = std::min(record, records_ - 1);
    }
    [[nodiscard]] std::string nameOf(std::uint32_t channel) const override { return names_.at(channel); }

private:
    struct Hit {
        double seconds = 0;
        std::uint32_t set = 0;
        std::uint32_t row = 0;
        std::uint32_t channel = 0;
    };

    /// One table may hold the hits of several inputs.
    static std::set<double> inputsOf(const SetReader& own) {
        const std::vector<double> inputs = own.column("channel");
        return {inputs.begin(), inputs.end()};
    }

    /// The first part of its path that tells a set from the others.
    [[nodiscard]] std::string labelOf(const WaveformSet& set) const {
        const std::string& first = sets_.front().set().path;
        const std::string& last = sets_.back().set().path;
        const auto common = static_cast<std::size_t>(std::ranges::mismatch(first, last).in1 - first.begin());
        const std::size_t start = sets_.size() == 1 && set.isTable ? 0 : first.substr(0, common).rfind('/') + 1;
        return set.path.substr(std::min(start, set.path.size()), set.path.find('/', start) - start);
    }

    void nameChannels() {
        for (const SetReader& own : sets_) {
            for (std::uint64_t c = 0; c < own.set().channels; ++c) {
                names_.push_back(own.set().channels > 1 ? fmt::format("{} {}", labelOf(own.set()), c)
                                                        : labelOf(own.set()));
            }
        }
    }

    void listHits() {
        bool areTimed = true;
        for (std::uint32_t set = 0; set < sets_.size(); ++set) {
            const SetReader& own = sets_[set];
            if (hits_.size() + own.set().rows > hdf5::Input::kLongestList) {
                file_.fail(fmt::format("has more than the limit of {} hits", hdf5::Input::kLongestList));
            }
            const std::vector<double> times = own.column("timestamp");
            const std::vector<double> inputs = own.column("channel");
            const std::map<double, std::uint32_t> channels = addChannelsOf(own);
            areTimed = areTimed && !times.empty();
            for (std::uint32_t row = 0; row < own.set().rows; ++row) {
                hits_.push_back(
                    {times.empty() ? 0 : times[row], set, row, channels.at(inputs.empty() ? 0 : inputs[row])});
            }
        }
        seconds_.clear();
        if (areTimed) {
            std::ranges::stable_sort(hits_, {}, &Hit::seconds);
            std::ranges::transform(hits_, std::back_inserter(seconds_), &Hit::seconds);
        }
        records_ = hits_.size();
        ownTraits().form += ", hit by hit";
    }

    std::map<double, std::uint32_t> addChannelsOf(const SetReader& own) {
        std::set<double> inputs = inputsOf(own);
        inputs = inputs.empty() ? std::set{0.0} : inputs;
        if (names_.size() + inputs.size() > calo::kMaxChannels) {
            file_.fail(fmt::format("has more than the limit of {} channels", calo::kMaxChannels));
        }
        std::map<double, std::uint32_t> channels;
        for (const double input : inputs) {
            channels[input] = static_cast<std::uint32_t>(names_.size());
            names_.push_back(inputs.size() > 1 ? fmt::format("{} channel {}", labelOf(own.set()), input)
                                               : labelOf(own.set()));
        }
        return channels;
    }

    hdf5::Input file_;
    Progress progress_;
    std::vector<SetReader> sets_;
    std::vector<std::string> names_;
    std::vector<Hit> hits_;        ///< empty if a record has all channels
    std::vector<double> seconds_;  ///< each record's time; empty if the file does not say
    std::uint64_t records_ = 0;
    std::uint64_t next_ = 0;
};

}  // namespace

// The mark comes first, or after a block of the user's whose size is a power of two.
bool looksLikeHdf5(FileStart start) {
    constexpr std::string_view kMark = "\x89HDF\r\n\x1A\n";
    for (std::size_t at = 0; at < start.size(); at = std::max<std::size_t>(2 * at, 512)) {
        if (textOf(start).substr(at).starts_with(kMark)) {
            return true;
        }
    }
    return false;
}

std::unique_ptr<WaveformFile> openHdf5(const WaveformSource& source) {
    return std::make_unique<Hdf5Waveforms>(source);
}

}  // namespace beambench::db
