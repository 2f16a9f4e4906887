#include "bench/instruments/stage.hpp"

#include <fmt/core.h>

#include <cmath>
#include <thread>

#include "beambench/names.hpp"
#include "bench/support/claim.hpp"
#include "bench/support/interrupt.hpp"
#include "drivers/instruments/pi_axis.hpp"
#include "drivers/instruments/zaber_axis.hpp"

namespace beambench::bench {
namespace {

/// One axis on its way.
class Journey {
public:
    /// Without a target, it goes home.
    Journey(const Stage::Axis& axis, std::optional<double> targetMm) : axis_(axis), targetMm_(targetMm) {}

    [[nodiscard]] const Stage::Axis& axis() const { return axis_; }

    void begin() {
        targetMm_ ? axis_.driver->moveTo(*targetMm_) : axis_.driver->home();
        gotOn_ = std::chrono::steady_clock::now();
    }

    /// Throws DeviceError if it will not arrive.
    bool hasArrived() {
        const instruments::AxisStatus status = axis_.status();
        const auto fail = [&](const std::string& cause) {
            return DeviceError(fmt::format("the stage's axis {} is at {:.3f} mm, on its way {}, and {}",
                                           axis_.name, status.mm,
                                           targetMm_ ? fmt::format("to {:g} mm", *targetMm_) : "home", cause));
        };
        if (!status.fault.empty()) {
            throw fail(status.fault);
        }
        if (!status.moving && status.homed) {
            if (std::abs(status.mm - targetMm_.value_or(status.mm)) > axis_.settings.toleranceMm) {
                throw fail("has stopped there");
            }
            return true;
        }
        const auto now = std::chrono::steady_clock::now();
        if (!(std::abs(status.mm - lastMm_) <= axis_.settings.toleranceMm)) {
            lastMm_ = status.mm;
            gotOn_ = now;
        } else if (now - gotOn_ > std::chrono::duration<double>(axis_.settings.stallSeconds)) {
            throw fail(fmt::format("has not moved for {:g} s", axis_.settings.stallSeconds));
        }
        return false;
    }

private:
    const Stage::Axis& axis_;
    std::optional<double> targetMm_;
    double lastMm_ = NAN;
    std::chrono::steady_clock::time_point gotOn_;
};

/// Returns what went wrong, or nothing.
std::string stopAxis(const Stage::Axis& axis) {
    try {
        axis.driver->stop();
        return "";
    } catch (const DeviceError& error) {
        return fmt::format("THE AXIS {} MAY STILL BE MOVING: {}. ", axis.name, error.what());
    }
}

void travel(std::vector<Journey> journeys, const Stage::Check& check, const Stage::Check& before) {
    const Uninterruptible whole;
    std::map<std::string, Claim> claims;
    for (const Journey& own : journeys) {
        claims.try_emplace(own.axis().claim, own.axis().claim, "the stage at " + own.axis().link->address());
    }
    before();
    try {
        std::ranges::for_each(journeys, &Journey::begin);
        for (bool haveArrived = false; !haveArrived;) {
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
            check();
            if (std::ranges::any_of(claims, [](const auto& own) { return own.second.mustYield(); })) {
                throw StageStopped();
            }
            haveArrived = std::ranges::count_if(journeys, &Journey::hasArrived) == std::ssize(journeys);
        }
    } catch (const std::exception& error) {
        std::string trouble;
        for (const Journey& own : journeys) {
            trouble += stopAxis(own.axis());
        }
        if (trouble.empty()) {
            throw;
        }
        throw DeviceError(fmt::format("{}The move ended because {}", trouble, error.what()));
    }
}

Stage::Axis axisOf(const std::string& name, const AxisSettings& own, std::span<const Stage::Axis> others,
                   std::chrono::milliseconds timeout) {
    using instruments::PiAxis;
    using instruments::ZaberAxis;
    if (own.address.empty()) {
        throw InputError(fmt::format("the axis {0} has no address: set stage.{0}.address", name));
    }
    const bool isZaber = own.controller == AxisSettings::Controller::Zaber;
    const instruments::UsualPort usual = isZaber ? ZaberAxis::kUsualPort : PiAxis::kUsualPort;
    Stage::Axis axis{name, own, instruments::canonicalName(instruments::parseAddress(own.address, usual))};
    for (const Stage::Axis& other : others) {
        if (other.claim != axis.claim) {
            continue;
        }
        const AxisSettings& theirs = other.settings;
        if (theirs.controller != own.controller || std::tie(theirs.device, theirs.axis, theirs.axisName) ==
                                                       std::tie(own.device, own.axis, own.axisName)) {
            throw InputError(
                fmt::format("stage.{} and stage.{} have one address, so they need the same controller and another "
                            "device or axis",
                            other.name, name));
        }
        axis.link = other.link;
    }
    if (!axis.link) {
        using Greeting = instruments::Link::Greeting;
        axis.link = std::make_shared<instruments::Link>(
            own.address, usual, timeout,
            isZaber ? Greeting(std::bind_front(ZaberAxis::greet, own.device)) : PiAxis::greet);
    }
    if (isZaber) {
        axis.driver = std::make_unique<ZaberAxis>(*axis.link, own.device, own.axis, own.microstepUm / 1000);
    } else {
        axis.driver =
            std::make_unique<PiAxis>(*axis.link, own.axisName.empty() ? std::to_string(own.axis) : own.axisName);
    }
    return axis;
}

}  // namespace

instruments::AxisStatus Stage::Axis::status() const {
    if (settings.controller == AxisSettings::Controller::Zaber && settings.microstepUm == 0) {
        throw InputError(
            fmt::format("the size of the axis {0}'s microstep is not known: set stage.{0}.microstep_um to the "
                        "value in its data sheet",
                        name));
    }
    return driver->status();
}

double Stage::Axis::mm() const {
    const instruments::AxisStatus now = status();
    if (!now.homed) {
        throw DeviceError(fmt::format(
            "the axis {0} does not know where it is. Once its whole way is clear, give `beambench stage home {0}`",
            name));
    }
    return now.mm;
}

void Stage::Axis::requireWithinLimits(double targetMm) const {
    if (settings.minMm >= settings.maxMm) {
        throw InputError(
            fmt::format("the axis {0} has no room to move: set stage.{0}.min_mm and stage.{0}.max_mm", name));
    }
    if (!(targetMm >= settings.minMm && targetMm <= settings.maxMm)) {
        throw InputError(
            fmt::format("{1:g} mm is beyond the limits of the axis {0}, which stage.{0}.min_mm and "
                        "stage.{0}.max_mm put at {2:g} and {3:g} mm",
                        name, targetMm, settings.minMm, settings.maxMm));
    }
}

Stage::Stage(const Settings& settings) {
    for (const auto& [name, own] : settings.sections.named<AxisSettings>()) {
        if (!own.isMovedByHand()) {
            axes_.push_back(axisOf(name, own, axes_, std::chrono::milliseconds(settings.slow.timeoutMs)));
        }
    }
}

const Stage::Axis& Stage::named(const std::string& name) const {
    return *findNamed("axis", name, axes_, &Axis::name);
}

void Stage::moveTo(const Targets& targets, const Check& check) const {
    std::vector<Journey> journeys;
    for (const auto& [name, mm] : targets) {
        named(name).requireWithinLimits(mm);
        journeys.emplace_back(named(name), mm);
    }
    travel(journeys, check, [&] { std::ranges::for_each(journeys, &Axis::mm, &Journey::axis); });
}

void Stage::home(const std::vector<std::string>& names, const Check& check) const {
    std::vector<Journey> journeys;
    for (const std::string& name : names) {
        journeys.emplace_back(named(name), std::nullopt);
    }
    // An axis that cannot be read could not be followed on its way.
    travel(journeys, check, [&] { std::ranges::for_each(journeys, &Axis::status, &Journey::axis); });
}

std::string Stage::stop() const {
    // The owner stops the stage itself, and then frees its connection.
    for (const Axis& axis : axes_) {
        Claim::askToYield(axis.claim);
        axis.link->ignorePortLock();
    }
    std::string trouble;
    for (const Axis& axis : axes_) {
        trouble += stopAxis(axis);
    }
    return trouble;
}

void Stage::hangUp() const {
    for (const Axis& axis : axes_) {
        axis.link->hangUp();
    }
}

}  // namespace beambench::bench
