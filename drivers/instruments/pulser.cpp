#include "drivers/instruments/pulser.hpp"

#include <fmt/core.h>

namespace beambench::instruments {

// The output is off during the changes. Their order ensures that the instrument accepts every state on the way.
void Pulser::start(const PulseTrain& train) {
    const bool up = train.volts > 0;
    for (const std::string& command : std::initializer_list<std::string>{
             "OUTP 0", "OUTP:LOAD 50", "FUNC PULS", "BURS:STAT 0", "FUNC:PULS:TRAN 5e-9", "FUNC:PULS:WIDT 20e-9",
             fmt::format("PULS:PER {:.6g}", train.periodNs * 1e-9),
             fmt::format("FUNC:PULS:WIDT {:.6g}", train.widthNs * 1e-9), "VOLT:LOW -5",
             fmt::format("VOLT:HIGH {:.4f}", up ? train.volts : 0),
             fmt::format("VOLT:LOW {:.4f}", up ? 0 : train.volts), up ? "OUTP:POL NORM" : "OUTP:POL INV",
             "OUTP 1"}) {
        scpi_.send(command);
    }
    scpi_.ask("*OPC?");
}

}  // namespace beambench::instruments
