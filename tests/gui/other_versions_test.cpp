// A bench in another process may send what a bench of this version never does.

#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

TEST_F(Window, ATableWithoutANeededColumnGivesAMessage) {
    canned().answerWith({{"other"}, {{bench::Cell(1.5)}, {bench::Cell(2.5)}}});
    canned().show({.run = bench::RunStatus{.header = {.samples = 4, .map = {{1, 0, 0, 0}}},
                                           .channels = std::vector<bench::ChannelStatus>(1)},
                   .live = std::make_shared<bench::LiveFill>(bench::LiveFill{.sampleNs = 1})});
    openCanned();
    for (const auto& [view, message] : {std::pair{"Calorimeter", "mask_message"},
                                        {"Crate", "crate_message"},
                                        {"Instruments", "instruments_message"},
                                        {"Procedures", "procedure_message"},
                                        {"Records", "records_message"}}) {
        window().showView(view);
        EXPECT_TRUE(shows(message, "is missing or of another type")) << view;
    }
    EXPECT_EQ(label("bias_now"), "bias not known");
}

TEST_F(Window, ACellOfAnotherTypeGivesAMessage) {
    canned().answerWith({{"name", "description"}, {{bench::Cell(std::string("link")), bench::Cell(1.5)}}});
    openCanned();
    EXPECT_TRUE(shows("procedure_message", "column 'description'"));
}

TEST_F(Window, ColumnsAreFoundByTheirNames) {
    const auto words = [](const char* text) { return bench::Cell(std::string(text)); };
    canned().answerWith({{"author", "description", "name"}, {{words("Ada"), words("Checks it"), words("link")}}});
    openCanned();
    EXPECT_TRUE(waitFor([&] { return part<QComboBox>("procedure").currentText() == "link"; }));
}

TEST_F(Window, AProceduresTableWithoutVerdictsIsStillShown) {
    const bench::ProcedureStatus status{.channels = {{"channel"}, {{bench::Cell(std::int64_t{7})}}}};
    canned().show({.procedure = std::make_shared<bench::ProcedureStatus>(status)});
    openCanned();
    EXPECT_EQ(cell("verdicts", 0, "channel"), "7");
    EXPECT_THAT(label("procedure_message"), HasSubstr("column 'verdict'"));
}

TEST_F(Window, ARunWithoutFilesIsShown) {
    canned().show({.run = bench::RunStatus{.header = {.backend = "cpu", .device = "a core"}}});
    openCanned();
    EXPECT_THAT(label("source"), testing::EndsWith("backend cpu (a core)"));
}

}  // namespace
}  // namespace beambench::test
