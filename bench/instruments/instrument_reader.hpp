#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "bench/instruments/instruments.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {

/// Reads the supplies, the thermometer, the stage and the user's own devices, and judges what they say. It changes
/// nothing, and between two polls it leaves the instruments free for other programs.
class InstrumentReader {
public:
    enum class Need : std::uint8_t {
        Nothing,
        Bias,  ///< a run is taking data, so a supply that is off is a fault
    };

    struct Poll {
        std::vector<db::Reading> readings;
        db::Conditions conditions;
        Stage::Targets stageMm;
        std::map<std::string, std::string> problems;  ///< each alarm's message, which is empty if all is well
    };

    /// `devices` must outlive the reader.
    InstrumentReader(const Instruments& devices, const Settings::Slow& limits, std::filesystem::path database,
                     Need need = Need::Nothing);

    [[nodiscard]] Poll poll();

private:
    struct WatchedSupply {
        std::string name;  ///< of its section [bias.NAME]; empty for that of [supply]
        const Instruments* devices = nullptr;
        double maxMicroamps = 0;
        double lastSetVolts = 0;
    };

    /// Puts the supply's name into those of its readings and alarms.
    void pollSupply(WatchedSupply& watched, Poll& found) const;
    void readSupply(WatchedSupply& watched, Poll& found) const;
    void pollThermometer(instruments::Scpi& thermometer, Poll& found) const;

    const Instruments& instruments_;
    Settings::Slow limits_;
    std::filesystem::path database_;
    Need need_;
    std::vector<WatchedSupply> supplies_;
};

}  // namespace beambench::bench
