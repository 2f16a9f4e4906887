#pragma once

// A run as a series of MIDAS files, one for each subrun.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "db/midas/bank_sets.hpp"
#include "db/midas/midas_reader.hpp"
#include "db/midas/midas_writer.hpp"
#include "db/midas/run_header.hpp"

namespace beambench::db {

/// The highest run number among a folder's run files; 0 if it has none.
[[nodiscard]] std::uint32_t highestRunIn(const std::filesystem::path& folder);

/// Returns `files` in their order, without each later subrun that will be read anyway by following an earlier
/// subrun of the same run.
[[nodiscard]] std::vector<std::filesystem::path> withoutLaterSubruns(
    const std::vector<std::filesystem::path>& files);

/// The subruns of the same run whose names follow that of `file`, in their order.
[[nodiscard]] std::vector<std::filesystem::path> subrunsAfter(const std::filesystem::path& file);

/// Goes back through the run's subruns in this folder until one is missing. The result may be `file` itself.
[[nodiscard]] std::filesystem::path earliestSubrunOf(std::filesystem::path file);

class RunWriter {
public:
    /// Opens the first subrun.
    RunWriter(std::filesystem::path folder, RunHeader header, midas::Compression compression,
              std::uint64_t subrunBytes);

    void write(std::uint16_t id, std::uint32_t unixTime, std::span<const std::byte> banks);
    void close(const SubrunEnd& end);

    [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
    [[nodiscard]] std::uint64_t bytes() const { return closedBytes_ + file_->size(); }
    /// One for each file.
    [[nodiscard]] std::vector<std::optional<Checksum>> checksums() const;

private:
    void open();
    void writeDump(const std::optional<SubrunEnd>& end);

    std::filesystem::path folder_;
    RunHeader header_;
    midas::Compression compression_;
    std::uint64_t subrunBytes_;
    std::unique_ptr<midas::Writer> file_;
    std::vector<std::filesystem::path> files_;
    std::vector<std::optional<Checksum>> closedChecksums_;
    std::uint64_t closedBytes_ = 0;
    bool hasEvents_ = false;
    std::uint32_t fillSerial_ = 0;
};

/// Reads the events that have banks, from the given file on through the subruns that follow it.
class RunReader {
public:
    explicit RunReader(const std::filesystem::path& first, bool followSubruns = true);

    std::optional<midas::Event> next();

    /// Another program's file has no header of ours.
    [[nodiscard]] const std::optional<RunHeader>& header() const { return header_; }
    [[nodiscard]] const InputFile& file() const { return reader_->file(); }
    /// Once the last event is read, this says where a part of the run is missing. It is empty for a whole run.
    [[nodiscard]] const std::string& cut() const { return cut_; }
    /// Once the last event is read, this is what the run's end says, if the file has one.
    [[nodiscard]] const std::optional<SubrunEnd>& end() const { return end_; }
    /// The set of banks that an export of the run takes, and those that it has met.
    [[nodiscard]] BankSets& bankSets() { return bankSets_; }
    [[nodiscard]] const BankSets& bankSets() const { return bankSets_; }

private:
    void noteEnd(const std::optional<StoredHeader>& stored);
    bool openNextSubrun();
    /// Returns an empty path if there is no further subrun.
    [[nodiscard]] std::filesystem::path nextSubrunsFile() const;

    std::unique_ptr<Progress> progress_;
    std::unique_ptr<midas::Reader> reader_;
    bool followSubruns_;
    std::uint64_t bytesInAll_;
    std::uint64_t bytesBefore_ = 0;
    std::optional<RunHeader> header_;
    std::optional<SubrunEnd> end_;
    bool continues_ = false;
    std::uint32_t subrun_ = 0;
    std::string cut_;
    BankSets bankSets_;
};

}  // namespace beambench::db
