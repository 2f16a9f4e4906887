#pragma once

#include "bench/api/bench.hpp"
#include "bench/pipeline/fragment.hpp"
#include "bench/support/guarded.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::bench {

/// The packer's thread: fragments become MIDAS events, are compressed and written. A fill counts as written only
/// once the kernel has all of it.
class PackerStage {
public:
    struct Tally {
        db::FillCounts fills;  ///< `lost` counts only fills that reached this stage; `triggered` is unused
        std::uint32_t damage = 0;
        EventCounts counts;
        std::uint64_t bytes = 0;
        StageSeconds stages;
    };

    explicit PackerStage(db::RunWriter writer);

    /// If it throws, the fragment is counted as lost.
    void write(const Fragment& fragment);
    void discard(const Fragment& fragment);
    void finish(const db::SubrunEnd& end);

    /// Only once the packer's thread has ended.
    [[nodiscard]] std::vector<std::optional<db::Checksum>> checksums() const { return writer_.checksums(); }

    /// Any thread may ask.
    [[nodiscard]] Tally tally() const { return shared_.copy(); }
    [[nodiscard]] std::vector<std::filesystem::path> files() const { return files_.copy(); }

private:
    void publish();

    db::RunWriter writer_;
    Tally tally_;
    Guarded<Tally> shared_;
    Guarded<std::vector<std::filesystem::path>> files_;
};

}  // namespace beambench::bench
