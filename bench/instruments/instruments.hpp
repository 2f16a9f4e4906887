#pragma once

#include <memory>
#include <vector>

#include "bench/instruments/lab.hpp"
#include "drivers/instruments/pulser.hpp"
#include "drivers/instruments/supply.hpp"

namespace beambench::bench {

inline constexpr const char* kBuiltInSupply = "the built-in emulator";

/// The instruments that the settings name. Where they name none, the lab's own stands in if it has one, unless the
/// address is "none". Nothing is sent to an instrument until it is used.
class Instruments {
public:
    Instruments(const Settings& settings, const std::filesystem::path& database, std::unique_ptr<Lab> lab);
    /// For commands that use no digitizer. The lab is an emulated one if the settings name no crate.
    Instruments(const Settings& settings, const std::filesystem::path& database);

    [[nodiscard]] Lab& lab() const { return *lab_; }
    /// Each is null if there is none.
    [[nodiscard]] instruments::Supply* supply() const { return supply_.get(); }
    [[nodiscard]] instruments::Pulser* pulser() const { return pulser_.get(); }
    [[nodiscard]] instruments::Scpi* thermometer() const { return thermometer_.get(); }
    /// The supply's name in the database.
    [[nodiscard]] const std::string& supplyName() const { return supplyName_; }
    /// The name under which the supply is claimed. It is the same for all ways to write its address.
    [[nodiscard]] const std::string& supplyClaim() const { return supplyClaim_; }
    [[nodiscard]] bool supplyIsBuiltIn() const { return supplyName_ == kBuiltInSupply; }
    /// Closes the connections until the instruments are next used, so that other programs can reach them.
    void hangUp() const;

    [[nodiscard]] static bool isEmulated(instruments::Instrument& instrument);

private:
    std::unique_ptr<Lab> lab_;
    std::string supplyName_;
    std::string supplyClaim_;
    std::unique_ptr<instruments::Supply> supply_;
    std::unique_ptr<instruments::Pulser> pulser_;
    std::unique_ptr<instruments::Scpi> thermometer_;
};

}  // namespace beambench::bench
