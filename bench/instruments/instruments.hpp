#pragma once

#include <memory>
#include <vector>

#include "bench/instruments/emulated.hpp"
#include "drivers/instruments/pulser.hpp"
#include "drivers/instruments/supply.hpp"

namespace beambench::bench {

inline constexpr const char* kBuiltInSupply = "the built-in emulator";

/// The instruments that the settings name. Beside an emulated crate, built-in emulators stand in for the others,
/// unless their address is "none". Nothing is sent to an instrument until it is used.
class Instruments {
public:
    struct Crate {
        bool emulated = false;
        std::vector<utca::Endpoint> amc13s;  ///< of those that are running
        /// Then it has no beam, and with the built-in supply off no bias, rather than its nominal one.
        bool commissioning = false;
    };

    Instruments(const Settings& settings, const std::filesystem::path& database, const Crate& crate);
    /// For commands that use no crate: it counts as emulated if the settings name none.
    Instruments(const Settings& settings, const std::filesystem::path& database);

    Instruments(const Instruments&) = delete;
    Instruments& operator=(const Instruments&) = delete;
    /// Leaves an emulated crate as it was.
    ~Instruments();

    /// Each is null if there is none.
    [[nodiscard]] instruments::Supply* supply() const { return supply_.get(); }
    [[nodiscard]] instruments::Pulser* pulser() const { return pulser_.get(); }
    [[nodiscard]] instruments::Scpi* thermometer() const { return thermometer_.get(); }
    /// What the database knows the supply by.
    [[nodiscard]] const std::string& supplyName() const { return supplyName_; }
    /// What its owner claims: the same for all ways to write its address.
    [[nodiscard]] const std::string& supplyClaim() const { return supplyClaim_; }
    [[nodiscard]] bool supplyIsBuiltIn() const { return supplyName_ == kBuiltInSupply; }
    /// Lets other programs at the instruments until they are next used.
    void hangUp() const;

    /// Tells an emulated crate what happens around it, and a real one nothing.
    void tellEmulator(const std::string& line) const;

    [[nodiscard]] static bool isEmulated(instruments::Instrument& instrument);

private:
    bool commissioning_;
    std::unique_ptr<LabWire> wire_;
    std::vector<std::unique_ptr<EmulatedInstrument>> builtIn_;
    std::string supplyName_;
    std::string supplyClaim_;
    std::unique_ptr<instruments::Supply> supply_;
    std::unique_ptr<instruments::Pulser> pulser_;
    std::unique_ptr<instruments::Scpi> thermometer_;
};

}  // namespace beambench::bench
