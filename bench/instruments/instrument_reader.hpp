#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "bench/instruments/instruments.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {

/// Reads the supply and the thermometer, and judges what they say. It changes nothing, and between two polls it
/// leaves the instruments free for other programs.
class InstrumentReader {
public:
    enum class Need : std::uint8_t {
        Nothing,
        Bias,  ///< a run is taking data, so a supply that is off is a fault
    };

    struct Poll {
        std::vector<db::Reading> readings;
        db::Conditions conditions;
        std::map<std::string, std::string> problems;  ///< each alarm's message, which is empty if all is well
    };

    /// `devices` must outlive the reader.
    InstrumentReader(const Instruments& devices, const Settings::Slow& limits, std::filesystem::path database,
                     Need need = Need::Nothing);

    [[nodiscard]] Poll poll();

private:
    void pollSupply(instruments::Supply& supply, Poll& found);
    void pollThermometer(instruments::Scpi& thermometer, Poll& found) const;

    const Instruments& instruments_;
    Settings::Slow limits_;
    std::filesystem::path database_;
    Need need_;
    double lastSetVolts_ = 0;
};

}  // namespace beambench::bench
