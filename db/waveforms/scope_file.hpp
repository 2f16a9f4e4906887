#pragma once

#include "db/io/bytes.hpp"
#include "db/io/input_stream.hpp"
#include "db/waveforms/waveform_file.hpp"

namespace beambench::db {

/// What the binary files of oscilloscopes share. Their headers say where each waveform lies, so a reader lists all
/// of them when it opens the file.
class ScopeFile : public WaveformFile {
public:
    std::optional<RecordInfo> next(const TakeSamples& take) final;
    std::optional<std::uint64_t> seek(std::uint64_t record) final;
    [[nodiscard]] std::string nameOf(std::uint32_t channel) const final { return channels_.at(channel).name; }
    [[nodiscard]] std::string unitOf(std::uint32_t channel) const final { return channels_.at(channel).unit; }

protected:
    static constexpr std::size_t kMostWaveforms = std::size_t{1} << 22;
    static constexpr double kLongestNs = 1e17;  ///< a trigger that is further from the first has a damaged time

    enum class Code : std::uint8_t { I8, U8, I16, I32, U32, F32, F64 };

    /// How a channel's samples are stored: value = zero + gain x code.
    struct Channel {
        std::string name;
        std::string unit;
        Code code = Code::I16;
        bool isBigEndian = false;
        double gain = 1;
        double zero = 0;
    };
    struct Waveform {
        std::uint32_t channel = 0;
        std::uint64_t offset = 0;
        std::uint64_t samples = 0;
    };
    struct Record {
        RecordInfo info;
        std::vector<Waveform> waveforms;
    };

    /// `name` is the format's name, for messages. Throws InputError for a compressed file.
    ScopeFile(const std::filesystem::path& path, std::string_view name);

    [[nodiscard]] static std::size_t sizeOf(Code code);
    [[nodiscard]] std::uint64_t size() const { return stream_.file().size(); }
    /// The bytes at an offset. There are fewer if the file ends first.
    [[nodiscard]] std::vector<std::byte> bytesAt(std::uint64_t offset, std::size_t count) const;
    /// The same for a part without which nothing can be read. Throws InputError if the file ends first.
    [[nodiscard]] std::vector<std::byte> headerAt(std::uint64_t offset, std::size_t count) const;
    /// Throws InputError, with the format's name in front of the cause.
    [[noreturn]] void fail(std::string_view cause) const;

    /// Returns the channel's number.
    std::uint32_t addChannel(Channel channel);
    /// Returns false if the file ends within the record. It is then noted as cut short, or refused if that is its
    /// first.
    bool addRecord(Record record);
    /// Notes that the file ends before all its waveforms.
    void noteCut();

private:
    /// Returns whether a sample is at an end of its type's range.
    bool readWaveform(const Waveform& waveform, const TakeSamples& take);

    InputStream stream_;
    std::string_view name_;
    std::vector<Channel> channels_;
    std::vector<Record> records_;
    std::size_t next_ = 0;
    std::vector<std::byte> bytes_;
    std::vector<double> values_;
};

}  // namespace beambench::db
