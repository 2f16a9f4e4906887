#pragma once

#include <chrono>

#include "db/waveforms/fill_reader.hpp"

namespace beambench::bench {

/// A file of waveforms that another program is writing, and may begin again at any time.
class GrowingFile {
public:
    explicit GrowingFile(db::FillReader::Request request);

    [[nodiscard]] const std::filesystem::path& path() const { return request_.source.path; }
    /// Opens it once it has enough records to show its channels and its kind of samples. Returns whether it is
    /// open. Throws InputError if it is large and still cannot be read.
    bool tryToOpen();
    /// Why it is not open yet.
    [[nodiscard]] const std::string& hindrance() const { return hindrance_; }
    /// Only for a file that is open.
    [[nodiscard]] db::FillReader& reader() { return *reader_; }

    /// Reads the next whole record, if there is one yet. Throws InputError if the file is damaged, or was begun
    /// again with records of another length.
    std::optional<db::FillReader::Record> next(std::span<std::int16_t> fill);
    /// How often it was begun again before the last record.
    [[nodiscard]] std::uint64_t restarts() const { return restarts_; }

private:
    using Clock = std::chrono::steady_clock;

    /// What tells the file from a later one of the same name.
    struct Identity {
        std::uint64_t inode = 0;
        std::uint64_t size = 0;
        std::string start;
    };

    [[nodiscard]] std::optional<Identity> identity() const;
    [[nodiscard]] bool wasBegunAgain();
    [[nodiscard]] std::unique_ptr<db::FillReader> tryReader();
    [[nodiscard]] bool tryToReopen();

    db::FillReader::Request request_;
    std::unique_ptr<db::FillReader> reader_;
    Identity known_;
    std::string hindrance_;
    std::optional<Clock::time_point> firstRecordAt_;
    bool isStale_ = false;  ///< the reader still has the file from before a restart
    bool isAtEnd_ = false;
    std::uint64_t restarts_ = 0;
};

}  // namespace beambench::bench
