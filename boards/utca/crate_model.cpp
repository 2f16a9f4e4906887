#include "boards/utca/crate_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "beambench/errors.hpp"
#include "drivers/wire/fc7.hpp"

namespace beambench::emulator {
namespace {

using wire::Field;
using wire::wfd5::TriggerType;

constexpr std::uint32_t kActions = 0x0;
constexpr Field kReset{0, 0};
constexpr Field kResetCounters{1, 1};
constexpr Field kResetLink{2, 2};
constexpr Field kSendBurst{10, 10};
constexpr Field kResetEventNumber{11, 11};
constexpr Field kContinuous{26, 26};

constexpr std::uint32_t kControl = 0x1;
constexpr Field kRun{0, 0};
constexpr Field kDaqLink{1, 1};
constexpr Field kLocalTriggers{2, 2};

constexpr Field kLoopBack{8, 8};

constexpr std::uint32_t kSlotMask = 0x3;
constexpr Field kFirstSfp{12, 12};
constexpr std::uint32_t kCages = 0x4;
constexpr std::uint32_t kSourceId = 0x7;
constexpr std::uint32_t kTts = 0x19;
constexpr std::uint32_t kTtsIgnored = 0x1A;
constexpr std::uint32_t kLinkAddress = 0x1C1C;

constexpr std::uint32_t kGenerator = 0x1C;
constexpr Field kKind{31, 30};
constexpr Field kBurst{27, 16};
constexpr Field kSpacing{15, 0};

constexpr std::uint32_t kCounters = 0x46;  ///< triggers, run time, ready time and busy time, two words each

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
      registers_{{kControl, 0}, {kSlotMask, 0},   {kCages, 0},     {kSourceId, 0},
                 {0x18, 0},     {kTtsIgnored, 0}, {kGenerator, 0}, {kLinkAddress, 0}},
      random_(settings_.seed, Purpose::FrontPanel),
      nextTrigger_(settings_.firstTrigger) {
    for (const unsigned slot : settings_.tracker ? std::vector<unsigned>() : settings_.slots) {
        boards_.try_emplace(slot, boardSerial(settings_.number, slot), settings_.firstTrigger);
    }
    std::ranges::copy_if(settings_.faults, std::back_inserter(lasting_),
                         [](const Fault& fault) { return fault.lasts() && fault.fill == 0; });
    settle();
}

bool CrateModel::hear(std::string_view line) {
    constexpr std::string_view kFault = "fault ";
    if (line == "mend") {
        lasting_.clear();
        settle();
        return true;
    }
    if (!line.starts_with(kFault)) {
        return conditions_.apply(line);
    }
    try {
        const Fault fault = Fault::parseWithoutFill(line.substr(kFault.size()));
        if (fault.hitsBoard() && std::ranges::count(settings_.slots, fault.argument) == 0) {
            return false;
        }
        if (!fault.lasts()) {
            nextFault_ = fault;
        } else if (!hasFault(lasting_, fault.kind, static_cast<unsigned>(fault.argument))) {
            lasting_.push_back(fault);
        }
        settle();
        return true;
    } catch (const InputError&) {
        return false;
    }
}

std::uint64_t CrateModel::restarts(unsigned slot) const {
    return (powerCuts_ << 32) + (slot == kAmc13 ? 0 : boards_.at(slot).resets());
}

bool CrateModel::isEnabled(unsigned slot) const {
    return (registers_.at(kSlotMask) >> (slot - 1) & 1U) != 0;
}

// The loop-back bit only puts a clock on the cage's output. A fibre must bring it back to the input.
bool CrateModel::hasTtcSignal() const {
    return !has(Fault::Kind::NoFibre) && (!has(Fault::Kind::NoTtc) || kLoopBack.isSet(registers_.at(kControl)));
}

bool CrateModel::isLinkUp() const {
    return kFirstSfp.isSet(registers_.at(kSlotMask)) && !linkNeedsReset_ && !has(Fault::Kind::LinkDown);
}

bool CrateModel::takesLocalTriggers() const {
    return kRun.isSet(registers_.at(kControl)) && kLocalTriggers.isSet(registers_.at(kControl)) && hasTtcSignal();
}

/// The states of the enabled boards, as the AMC13 encodes them: bit 0 for an overflow warning, bit 3 for an error.
std::uint32_t CrateModel::boardStates() const {
    std::uint32_t states = 0;
    for (const auto& [slot, board] : boards_) {
        if (isEnabled(slot) && (registers_.at(kTtsIgnored) >> (slot - 1) & 1U) == 0) {
            states |= board.tts() == wire::amc13::tts::kOverflowWarning ? 1U : 0U;
            states |= board.tts() == wire::amc13::tts::kError ? 8U : 0U;
        }
    }
    return states;
}

std::uint32_t CrateModel::tts() const {
    namespace state = wire::amc13::tts;
    const std::uint32_t boards = boardStates();
    if (boards > 1) {
        return state::kError;
    }
    return boards != 0 || queue_.size() >= kTriggerQueue ? state::kOverflowWarning : state::kReady;
}

void CrateModel::settle() {
    const std::uint32_t control = registers_.at(kControl);
    for (auto& [slot, board] : boards_) {
        // The AMC13 sends its clock only to the slots that are enabled.
        board.advanceTo(now_, {.hasTtcClock = isEnabled(slot) && hasTtcSignal(),
                               .cannotLock = hasFault(lasting_, Fault::Kind::Unlocked, slot),
                               .latchesError = hasFault(lasting_, Fault::Kind::LatchedError, slot)});
    }
    localLeft_ = takesLocalTriggers() ? localLeft_ : 0;
    // A clock that is sent into the timing system's busy input stops its triggers.
    if (!kRun.isSet(control) || kLocalTriggers.isSet(control) || kLoopBack.isSet(control) || !hasTtcSignal()) {
        ttc_.reset();
    } else if (!ttc_) {
        // Whoever runs the timing system sends readouts to boards in front-panel mode, and fills to the others.
        ttc_.emplace(settings_.pattern, std::ranges::any_of(boards_, [&](const auto& entry) {
                         return isEnabled(entry.first) && entry.second.isAsync();
                     }));
        runStart_ = now_;
        nextPulse_ = now_ + (random_.exponential() / settings_.frontPanelHz);
        if (!settings_.sharedTiming) {
            resetTimeStamps(0);
        }
    }
}

void CrateModel::resetTimeStamps(std::uint64_t tick) {
    trackerZeroTick_ = tick;
    for (auto& [slot, board] : boards_) {
        if (isEnabled(slot)) {
            board.resetTimeStamp(tick);
        }
    }
}

std::uint64_t CrateModel::clockAt(double seconds) const {
    return settings_.firstClock + static_cast<std::uint64_t>(std::llround((seconds - runStart_) / kTickSeconds));
}

std::optional<Beat> CrateModel::nextBeat() const {
    if (localLeft_ > 0) {
        return Beat{localNext_};
    }
    if (!ttc_ || settings_.sharedTiming) {
        return std::nullopt;
    }
    return Beat{runStart_ + ttc_->next().seconds, ttc_->next().type};
}

void CrateModel::advanceTo(double seconds) {
    for (auto beat = nextBeat(); beat && beat->seconds <= seconds; beat = nextBeat()) {
        passTimeTo(beat->seconds);
        if (ttc_) {
            ttc_->advance();
        } else {
            stepLocalGenerator();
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
    const bool inRunMode = kRun.isSet(registers_.at(kControl));
    runSeconds_ += inRunMode ? passed : 0;
    busySeconds_ += inRunMode && !isReady() ? passed : 0;
    now_ += passed;
    settle();
    // The sources do not say whether an AMC13 passes on triggers that it does not take, so this fault has it do
    // so.
    if (has(Fault::Kind::EarlyTriggers) && !ttc_ && passed > 0) {
        for (auto& [slot, board] : boards_) {
            board.countTrigger();
        }
    }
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
        if (!conditions_.beam || !settings_.spills.hasBeamAt(nextPulse_ - runStart_)) {
            continue;
        }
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
    if (trigger.timeStampReset) {
        resetTimeStamps(*trigger.timeStampReset);
    }
    if (!isReady()) {
        ++nextTrigger_;
        ++accepted_;
        for (auto& [slot, board] : boards_) {
            board.countTrigger();
        }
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
    fresh.powerCuts_ = powerCuts_ + 1;
    fresh.lasting_ = lasting_;
    *this = std::move(fresh);
    settle();
}

void CrateModel::addFaults(Trigger& trigger) {
    for (const Fault& fault : settings_.faults) {
        if (fault.fill == fills_ && !fault.lasts()) {
            trigger.faults.push_back(fault);
        } else if (fault.fill == fills_ && fills_ > 0) {
            lasting_.push_back(fault);
        }
    }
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

void CrateModel::recordInTracker(Trigger& trigger) const {
    trigger.tracker = settings_.tracker;
    trigger.recordedAt = now_ + (1e-9 * (wire::fc7::kWindowDelayNs + wire::fc7::kWindowNs));
    for (const unsigned slot : settings_.slots) {
        trigger.boards.at(slot - 1) = {.present = isEnabled(slot),
                                       .empty = trigger.type != TriggerType::Muon,
                                       .serial = boardSerial(settings_.number, slot),
                                       .clockShift = 0 - trackerZeroTick_};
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
    for (auto& [slot, board] : boards_) {
        const std::optional<BoardRecord> record = isEnabled(slot) ? board.record(trigger) : BoardRecord{};
        waitsForBoard_ = waitsForBoard_ || !record;
        trigger.boards.at(slot - 1) = record.value_or(BoardRecord{});
        const double lengthNs = type == TriggerType::Readout ? 0 : trigger.boards.at(slot - 1).lengthNs();
        trigger.recordedAt = std::max(trigger.recordedAt, now_ + (1e-9 * lengthNs));
    }
    if (settings_.tracker) {
        recordInTracker(trigger);
    }
    ++accepted_;
    if (waitsForBoard_) {
        return;
    }
    const std::uint32_t waveforms = settings_.tracker ? 1 : trigger.longest().waveforms;
    shots_.at(static_cast<std::size_t>(type)) += waveforms;
    if ((type == TriggerType::Muon && waveforms > 0) || type == TriggerType::Readout) {
        addFaults(trigger);
        ++fills_;
    }
    queue_.push_back(std::move(trigger));
    settle();
}

const Trigger* CrateModel::front() const {
    return queue_.empty() || !kDaqLink.isSet(registers_.at(kControl)) || !isLinkUp() ? nullptr : &queue_.front();
}

void CrateModel::pop() {
    for (auto& [slot, board] : boards_) {
        board.release(queue_.front().boards.at(slot - 1));
    }
    queue_.pop_front();
}

std::optional<std::uint32_t> CrateModel::read(unsigned slot, std::uint32_t address) {
    return slot == kAmc13 ? readAmc13(address) : boards_.at(slot).read(address);
}

std::optional<std::uint32_t> CrateModel::readAmc13(std::uint32_t address) const {
    const auto ticks = [](double seconds) { return static_cast<std::uint64_t>(seconds / kTickSeconds); };
    const std::array counters{accepted_, ticks(runSeconds_), ticks(runSeconds_ - busySeconds_),
                              ticks(busySeconds_)};
    if (const std::uint32_t word = address - kCounters; word < 2 * counters.size()) {
        return (word % 2 == 0 ? Field{31, 0} : Field{47, 32}).of(counters.at(word / 2));
    }
    const bool linkIsDown = kFirstSfp.isSet(registers_.at(kSlotMask)) && !isLinkUp();
    std::uint32_t status = 0;
    switch (address) {
        case kActions:
            return (kSerial << 24) | (hasTtcSignal() ? 0 : 1U << 5) | (linkIsDown ? 1U : 0);
        case kTts:
            return (boardStates() << 16) | (tts() << 12);
        case kControl:
            status = kFirmware << 16;
            break;
        case kSlotMask:
            status = isLinkUp() ? 0 : 1U << 28;
            for (const unsigned slot : settings_.slots) {
                status |= 1U << (slot + 15);
            }
            break;
        case kCages:
            // Of the three cages for data links, only the first has a module.
            status = 0x66U | (has(Fault::Kind::LinkDown) ? 1U << 4 : 0) | (hasTtcSignal() ? 0 : 1U << 7);
            break;
        default:
            break;
    }
    const auto found = registers_.find(address);
    return found == registers_.end() ? std::nullopt : std::optional(found->second | status);
}

bool CrateModel::write(unsigned slot, std::uint32_t address, std::uint32_t value) {
    static const std::map<std::uint32_t, std::uint32_t> kWritableBits{
        {kControl, 0xFFFF}, {kSlotMask, 0x7FFF}, {kCages, 0xFFFFF000}};
    if (slot != kAmc13) {
        return boards_.at(slot).write(address, value);
    }
    if (address == kActions) {
        act(value);
    } else if (registers_.contains(address)) {
        value &= kWritableBits.contains(address) ? kWritableBits.at(address) : UINT32_MAX;
        const std::uint32_t changed = std::exchange(registers_[address], value) ^ value;
        linkNeedsReset_ = linkNeedsReset_ || (address == kLinkAddress && changed != 0) ||
                          (address == kSlotMask && kFirstSfp.isSet(changed));
    } else {
        return false;
    }
    settle();
    return true;
}

void CrateModel::act(std::uint32_t actions) {
    if (kReset.isSet(actions)) {
        while (!queue_.empty()) {
            pop();
        }
        ++resets_;
        waitsForBoard_ = false;
    }
    if (kResetLink.isSet(actions)) {
        linkNeedsReset_ = false;
    }
    if (kResetCounters.isSet(actions)) {
        accepted_ = throttled_ = 0;
        runSeconds_ = busySeconds_ = 0;
    }
    if (kResetEventNumber.isSet(actions)) {
        nextTrigger_ = settings_.firstTrigger;
        // The AMC13 broadcasts this to the boards only while it makes the triggers itself.
        for (auto& [slot, board] : boards_) {
            if (isEnabled(slot) && takesLocalTriggers()) {
                board.resetTriggerNumber();
            }
        }
    }
    if (kContinuous.isSet(actions) || kSendBurst.isSet(actions)) {
        const std::uint64_t burst =
            localLeft_ > UINT32_MAX ? 0 : localLeft_ + kBurst.of(registers_.at(kGenerator)) + 1;
        localNext_ = std::max(localNext_, now_);
        localLeft_ = kContinuous.isSet(actions) ? UINT64_MAX : burst;
    }
}

}  // namespace beambench::emulator
