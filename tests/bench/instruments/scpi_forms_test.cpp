// The emulated instruments take SCPI as other programs write it.

#include <gmock/gmock.h>

#include "boards/instruments/models.hpp"

namespace beambench::test {
namespace {

using testing::StartsWith;

std::string answerOf(emulator::ScpiModel& model, std::string_view line) {
    return model.handle(line).value_or("no reply");
}

TEST(ScpiForms, EveryWordMayBeLongShortOrLeftOutIfOptional) {
    for (const char* header : {"SOUR:VOLT", ":source:voltage", "SOURce1:VOLT:LEVel", "SOUR:VOLT:AMPL",
                               ":SOUR1:VOLTAGE:LEV:IMMEDIATE:AMPLITUDE"}) {
        emulator::SupplyModel supply({}, 65);
        supply.handle(std::string(header) + " +12.5");
        EXPECT_EQ(answerOf(supply, std::string(header) + '?'), "+1.250000E+01") << header;
    }
}

TEST(ScpiForms, AnyOtherSpellingIsAnError) {
    for (const char* header : {"SOURC:VOLT", "SOUR:VOLTA", "VOLT", "SOUR2:VOLT", "SOUR:VOLT1", "SOUR:LEV",
                               "SOUR:VOLT:AMPL:LEV", "SOUR:VOLT:", "SOUR::VOLT"}) {
        emulator::SupplyModel supply({}, 65);
        supply.handle(std::string(header) + " 12");
        EXPECT_EQ(supply.output().volts, 0) << header;
        EXPECT_THAT(answerOf(supply, "SYSTEM:ERROR:NEXT?"), StartsWith("-113")) << header;
    }
}

TEST(ScpiForms, ALineMayHoldSeveralCommands) {
    emulator::SupplyModel supply({}, 65);
    EXPECT_EQ(answerOf(supply, "*RST;:stat:pres;:*CLS;:SOUR:VOLT:LEV 5;*OPC?;ILIM 0.001;:OUTPUT ON;:OUTP?;"),
              "1;1");
    EXPECT_THAT(supply.output(), testing::FieldsAre(1, 5, 0.001));
    EXPECT_THAT(answerOf(supply, "SYST:ERR?"), StartsWith("+0"));
}

TEST(ScpiForms, AQuotedWordNeedsItsQuotes) {
    emulator::SupplyModel supply({}, 65);
    EXPECT_EQ(answerOf(supply, "SENSE:FUNCTION 'voltage:dc';:FUNC CURR;:FUNC?"), "\"VOLT\"");
}

TEST(ScpiForms, TheOtherSupplyTakesLongForms) {
    emulator::SupplyModel supply({.kind = emulator::SupplyKind::Bk9124}, 65);
    EXPECT_EQ(answerOf(supply, "SYSTEM:REMOTE;:VOLTAGE 3;:OUTPUT:STATE ON;:MEASURE:VOLTAGE:DC?"), "+3.000000E+00");
}

TEST(ScpiForms, ThePulserTakesLongForms) {
    emulator::PulserModel pulser;
    pulser.handle("SOURCE:FUNCTION PULSE;:VOLTAGE:HIGH 1;LOW 0;:OUTPUT:POLARITY INVERTED;:OUTPUT ON");
    EXPECT_THAT(pulser.effect(), StartsWith("pulser -1 "));
}

TEST(ScpiForms, TheThermometerTakesLongForms) {
    emulator::ThermometerModel thermometer(25);
    EXPECT_EQ(answerOf(thermometer, ":MEASure:TEMPerature?"), "+2.500000E+01");
}

}  // namespace
}  // namespace beambench::test
