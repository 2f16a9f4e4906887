#include "bench/readout/digitizer.hpp"

#include <fmt/format.h>

#include "beambench/names.hpp"

namespace beambench::bench {
namespace {

using Kinds = std::map<std::string_view, DigitizerKind>;

Kinds& digitizerKinds() {
    static Kinds kinds;
    return kinds;
}

/// A digitizer's source that keeps the digitizer alive.
class LiveSource final : public Source {
public:
    LiveSource(std::unique_ptr<Digitizer> digitizer, const Settings& settings, const Acquisition& acquisition)
        : digitizer_(std::move(digitizer)),
          source_(digitizer_->open(settings, acquisition)),
          info_(source_->info()) {
        info_.conditions = settings.conditions;
        info_.labPlugs = digitizer_->labPlugs();
    }

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) override {
        source_->read(reserve, deliver);
    }
    void stop() override { source_->stop(); }
    [[nodiscard]] SourceCounts counts() const override { return source_->counts(); }
    [[nodiscard]] std::optional<emulator::Shot> truthOf(const LiveFill& fill) const override {
        return source_->truthOf(fill);
    }

private:
    std::unique_ptr<Digitizer> digitizer_;
    std::unique_ptr<Source> source_;
    SourceInfo info_;
};

}  // namespace

Table DigitizerInspector::boards() const {
    throw InputError("this kind of digitizer has no boards to list");
}

Table DigitizerInspector::registers(const AccessRegisters& /*access*/) const {
    throw InputError("this kind of digitizer has no registers to read");
}

void DigitizerInspector::tell(const std::string& /*line*/) const {
    throw InputError("the emulator of this kind of digitizer takes no commands");
}

bool registerDigitizer(const DigitizerKind& kind) {
    return digitizerKinds().emplace(kind.name, kind).second;
}

std::vector<const DigitizerKind*> allDigitizerKinds() {
    std::vector<const DigitizerKind*> all;
    for (const auto& [name, kind] : digitizerKinds()) {
        all.push_back(&kind);
    }
    return all;
}

const DigitizerKind& digitizerKindOf(const Settings::DigitizerChoice& choice) {
    return findNamed("digitizer.kind", choice.kind, digitizerKinds(), &Kinds::value_type::first)->second;
}

std::vector<Claim> claimCrates(std::span<const Settings> crates, std::initializer_list<CrateRight> rights) {
    std::vector<Claim> claims;
    for (const Settings& crate : crates) {
        const DigitizerKind& kind = digitizerKindOf(crate.digitizer);
        const std::optional<DeviceName> device = kind.deviceOf != nullptr ? kind.deviceOf(crate) : std::nullopt;
        if (!device) {
            continue;
        }
        for (const CrateRight right : rights) {
            // The chips are held only for moments, so they are worth a longer wait.
            claims.emplace_back(fmt::format("{} {}", device->key, static_cast<int>(right)), device->text,
                                std::chrono::seconds(right == CrateRight::Chips ? 5 : 1));
        }
    }
    return claims;
}

std::unique_ptr<Source> openLiveSource(const Settings& crate, const Acquisition& acquisition,
                                       db::Database& database, const std::function<bool()>& isCancelled) {
    const std::vector<Claim> whileSettingUp = claimCrates({&crate, 1}, {CrateRight::Chips});
    std::unique_ptr<Digitizer> digitizer =
        digitizerKindOf(crate.digitizer).open(crate, Digitizer::Use::Run, [isCancelled] {
            if (isCancelled && isCancelled()) {
                throw std::runtime_error("the run was stopped while it waited for its digitizer");
            }
        });
    digitizer->configure(database);
    return std::make_unique<LiveSource>(std::move(digitizer), crate, acquisition);
}

std::unique_ptr<DigitizerInspector> inspectDigitizer(const Settings& crate, const std::string& address) {
    const DigitizerKind& kind = digitizerKindOf(crate.digitizer);
    if (kind.inspect == nullptr) {
        throw InputError(fmt::format("the digitizer {} offers no access to its boards or registers", kind.name));
    }
    return kind.inspect(crate, address);
}

}  // namespace beambench::bench
