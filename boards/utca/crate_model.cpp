#include "boards/utca/crate_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::emulator {
namespace {

using wire::Field;
using wire::wfd5::TriggerType;

constexpr std::uint32_t kActions = 0x0;
constexpr Field kReset{0, 0};
constexpr Field kResetCounters{1, 1};
constexpr Field kSendBurst{10, 10};
constexpr Field kResetEventNumber{11, 11};
constexpr Field kContinuous{26, 26};

constexpr std::uint32_t kControl = 0x1;
constexpr Field kRun{0, 0};
constexpr Field kDaqLink{1, 1};
constexpr Field kLocalTriggers{2, 2};

constexpr std::uint32_t kSlotMask = 0x3;
constexpr std::uint32_t kSourceId = 0x7;
constexpr std::uint32_t kTts = 0x19;

constexpr std::uint32_t kGenerator = 0x1C;
constexpr Field kKind{31, 30};
constexpr Field kBurst{27, 16};
constexpr Field kSpacing{15, 0};

constexpr std::uint32_t kCounters = 0x46;  ///< triggers, run time and ready time, two words each

constexpr std::uint32_t kSerial = 0x4D;
constexpr std::uint32_t kFirmware = 0x813F;
constexpr double kTickSeconds = 25e-9;
constexpr double kOrbitSeconds = wire::amc13::kCrossingsPerOrbit * kTickSeconds;
constexpr std::size_t kTriggerQueue = 512;
/// The local generator's triggers are at least this many seconds apart, so that they cannot keep the emulator from
/// answering.
constexpr double kShortestSpacing = 1e-6;

}  // namespace

CrateModel::CrateModel(CrateSettings settings)
    : settings_(std::move(settings)),
      registers_{{kControl, 0}, {kSlotMask, 0}, {kSourceId, 0}, {0x18, 0}, {kGenerator, 0}, {0x1C1C, 0}},
      random_(settings_.seed, Purpose::FrontPanel),
      nextTrigger_(settings_.firstTrigger) {
    for (const unsigned slot : settings_.slots) {
        boards_.emplace(slot, boardSerial(settings_.number, slot));
    }
}

bool CrateModel::hear(std::string_view line) {
    constexpr std::string_view kFault = "fault ";
    if (!line.starts_with(kFault)) {
        return conditions_.apply(line);
    }
    std::string text(line.substr(kFault.size()));
    try {
        const Fault fault = Fault::parse(text.insert(std::min(text.find(':'), text.size()), "@0"));
        if (fault.hitsBoard() && std::ranges::count(settings_.slots, fault.argument) == 0) {
            return false;
        }
        nextFault_ = fault;
        return true;
    } catch (const InputError&) {
        return false;
    }
}

bool CrateModel::isEnabled(unsigned slot) const {
    return (registers_.at(kSlotMask) >> (slot - 1) & 1U) != 0;
}

bool CrateModel::isReady() const {
    return queue_.size() < kTriggerQueue &&
           std::ranges::none_of(
               boards_, [&](const auto& entry) { return isEnabled(entry.first) && entry.second.isNearlyFull(); });
}

std::uint64_t CrateModel::clockAt(double seconds) const {
    return settings_.firstClock + static_cast<std::uint64_t>(std::llround((seconds - runStart_) / kTickSeconds));
}

std::optional<Beat> CrateModel::nextBeat() const {
    if (!ttc_) {
        return std::nullopt;
    }
    if (kLocalTriggers.isSet(registers_.at(kControl))) {
        return localLeft_ > 0 ? std::optional(Beat{localNext_}) : std::nullopt;
    }
    if (settings_.sharedTiming) {
        return std::nullopt;
    }
    return Beat{runStart_ + ttc_->next().seconds, ttc_->next().type};
}

void CrateModel::advanceTo(double seconds) {
    for (auto beat = nextBeat(); ttc_ && beat && beat->seconds <= seconds; beat = nextBeat()) {
        passTimeTo(beat->seconds);
        if (kLocalTriggers.isSet(registers_.at(kControl))) {
            stepLocalGenerator();
        } else {
            ttc_->advance();
        }
        if (isReady()) {
            accept(beat->type, clockAt(now_));
        } else if (beat->type == TriggerType::Muon || beat->type == TriggerType::Readout) {
            ++throttled_;
        }
    }
    passTimeTo(seconds);
}

void CrateModel::passTimeTo(double seconds) {
    const double passed = std::max(seconds - now_, 0.0);
    runSeconds_ += ttc_ ? passed : 0;
    busySeconds_ += ttc_ && !isReady() ? passed : 0;
    now_ += passed;
}

void CrateModel::stepLocalGenerator() {
    const std::uint32_t generator = registers_.at(kGenerator);
    const double steps = kSpacing.of(generator) + 1;
    double spacing = steps * (kKind.of(generator) == 0 ? kOrbitSeconds : kTickSeconds);
    if (kKind.of(generator) == 3) {
        spacing = random_.exponential() / std::max(2 * (steps - 1), 1.0);
    }
    localNext_ += std::max(spacing, kShortestSpacing);
    --localLeft_;
}

std::vector<std::uint64_t> CrateModel::takeFrontPanelPulses() {
    std::uint32_t capacity = UINT32_MAX;
    for (const auto& [slot, board] : boards_) {
        capacity = std::min(capacity, isEnabled(slot) ? board.readoutCapacity() : capacity);
    }
    std::vector<std::uint64_t> clocks;
    std::uint32_t overflowed = 0;
    for (; nextPulse_ <= now_; nextPulse_ += random_.exponential() / settings_.frontPanelHz) {
        if (clocks.size() < capacity) {
            clocks.push_back(clockAt(nextPulse_));
        } else {
            ++overflowed;
        }
    }
    for (auto& [slot, board] : boards_) {
        board.countOverflows(isEnabled(slot) && capacity > 0 ? overflowed : 0);
    }
    return clocks;
}

void CrateModel::receive(const Broadcast& trigger) {
    if (!isRunning()) {
        return;
    }
    if (!isReady()) {
        ++nextTrigger_;
        ++accepted_;
        return;
    }
    if (trigger.type == TriggerType::Muon) {
        fills_ = shots_.at(static_cast<std::size_t>(trigger.type)) = trigger.index;
    }
    accept(trigger.type, trigger.clock);
}

void CrateModel::forget() {
    CrateModel fresh(settings_);
    fresh.conditions_ = conditions_;
    fresh.now_ = now_;
    fresh.resets_ = resets_ + 1;
    *this = std::move(fresh);
}

void CrateModel::addFaults(Trigger& trigger) {
    std::ranges::copy_if(settings_.faults, std::back_inserter(trigger.faults),
                         [&](const Fault& fault) { return fault.fill == fills_; });
    if (const std::optional<Fault> fault = std::exchange(nextFault_, std::nullopt)) {
        trigger.faults.push_back(*fault);
    }
    if (Random random(settings_.seed, Purpose::Faults, {fills_, 0}); random.uniform() < settings_.faultShare) {
        constexpr double kLongestStall = 0.05;
        Fault& fault = trigger.faults.emplace_back(Fault{
            static_cast<Fault::Kind>(random.bits() % (static_cast<unsigned>(Fault::Kind::DropLink) + 1)), fills_});
        const double other = fault.kind == Fault::Kind::Stall ? kLongestStall * random.uniform()
                                                              : std::ceil(2000 * random.uniform());
        fault.argument = fault.hitsBoard() ? settings_.slots.at(random.bits() % settings_.slots.size()) : other;
    }
}

void CrateModel::accept(TriggerType type, std::uint64_t clock) {
    Trigger trigger{.type = type,
                    .number = nextTrigger_++,
                    .clock = clock,
                    .sourceId = registers_.at(kSourceId),
                    .firstShot = shots_.at(static_cast<std::size_t>(type)),
                    .conditions = conditions_};
    if (type == TriggerType::Readout) {
        trigger.pulseClocks = takeFrontPanelPulses();
    }
    std::uint32_t waveforms = 0;
    for (auto& [slot, board] : boards_) {
        if (isEnabled(slot)) {
            BoardRecord& record = trigger.boards.at(slot - 1) =
                board.record(type, trigger.clock, static_cast<std::uint32_t>(trigger.pulseClocks.size()));
            record.dacSteps = board.dacSteps();
            for (unsigned c = 0; c < record.channels.size(); ++c) {
                waveforms = std::max(waveforms, record.records(c) ? record.channels.at(c).waveforms : 0);
            }
        }
    }
    shots_.at(static_cast<std::size_t>(type)) += waveforms;
    if ((type == TriggerType::Muon && waveforms > 0) || type == TriggerType::Readout) {
        addFaults(trigger);
        ++fills_;
    }
    ++accepted_;
    queue_.push_back(std::move(trigger));
}

const Trigger* CrateModel::front() const {
    return queue_.empty() || !kDaqLink.isSet(registers_.at(kControl)) ? nullptr : &queue_.front();
}

void CrateModel::pop() {
    for (auto& [slot, board] : boards_) {
        board.release(queue_.front().boards.at(slot - 1));
    }
    queue_.pop_front();
}

std::optional<std::uint32_t> CrateModel::read(unsigned slot, std::uint32_t address) {
    return slot == kAmc13 ? readAmc13(address) : boards_.at(slot).read(address, nextTrigger_);
}

std::optional<std::uint32_t> CrateModel::readAmc13(std::uint32_t address) const {
    const auto ticks = [](double seconds) { return static_cast<std::uint64_t>(seconds / kTickSeconds); };
    const std::array counters{accepted_, ticks(runSeconds_), ticks(runSeconds_ - busySeconds_)};
    if (const std::uint32_t word = address - kCounters; word < 2 * counters.size()) {
        return (word % 2 == 0 ? Field{31, 0} : Field{47, 32}).of(counters.at(word / 2));
    }
    if (address == kActions) {
        return kSerial << 24;
    }
    if (address == kTts) {
        return (isReady() ? 8U : 1U) << 12;
    }
    const auto found = registers_.find(address);
    if (found == registers_.end()) {
        return std::nullopt;
    }
    std::uint32_t readOnly = address == kControl ? kFirmware : 0;
    for (const auto& [slot, board] : boards_) {
        readOnly |= address == kSlotMask ? 1U << (slot - 1) : 0;
    }
    return found->second | (readOnly << 16);
}

bool CrateModel::write(unsigned slot, std::uint32_t address, std::uint32_t value) {
    if (slot != kAmc13) {
        return boards_.at(slot).write(address, value);
    }
    if (address == kActions) {
        act(value);
    } else if (address == kControl) {
        setControl(value & 0xFFFFU);
    } else if (registers_.contains(address)) {
        registers_[address] = address == kSlotMask ? value & 0x7FFFU : value;
    } else {
        return false;
    }
    return true;
}

void CrateModel::act(std::uint32_t actions) {
    if (kReset.isSet(actions)) {
        while (!queue_.empty()) {
            pop();
        }
        ++resets_;
    }
    if (kResetCounters.isSet(actions)) {
        accepted_ = throttled_ = 0;
        runSeconds_ = busySeconds_ = 0;
    }
    if (kResetEventNumber.isSet(actions)) {
        nextTrigger_ = settings_.firstTrigger;
    }
    if (kContinuous.isSet(actions) || kSendBurst.isSet(actions)) {
        const std::uint64_t burst =
            localLeft_ > UINT32_MAX ? 0 : localLeft_ + kBurst.of(registers_.at(kGenerator)) + 1;
        localNext_ = std::max(localNext_, now_);
        localLeft_ = kContinuous.isSet(actions) ? UINT64_MAX : burst;
    }
}

void CrateModel::setControl(std::uint32_t value) {
    registers_[kControl] = value;
    if (!kRun.isSet(value)) {
        ttc_.reset();
        localLeft_ = 0;
    } else if (!ttc_) {
        // Whoever runs the timing system sends readouts to boards in front-panel mode, and fills to the others.
        ttc_.emplace(settings_.pattern, std::ranges::any_of(boards_, [&](const auto& entry) {
                         return isEnabled(entry.first) && entry.second.isAsync();
                     }));
        runStart_ = localNext_ = now_;
        nextPulse_ = now_ + (random_.exponential() / settings_.frontPanelHz);
    }
}

}  // namespace beambench::emulator
