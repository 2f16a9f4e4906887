#include <gmock/gmock.h>

#include "bench/calibration/calibration.hpp"
#include "support/files.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class NamedSections : public testing::Test {
protected:
    bench::Settings fromFile(const std::string& text) {
        return bench::loadSettings(scratch_.write("named.toml", text), {});
    }

    /// Of three channels of that crate.
    static std::vector<std::string> labelsOf(const bench::Settings& settings, std::uint32_t crate = 1) {
        std::vector<std::string> labels;
        for (const db::ChannelDescription& channel : bench::describeChannels(
                 {.map = wire::standardMap(3)}, crate, settings.sections.named<bench::ChannelSettings>())) {
            labels.push_back(channel.label);
        }
        return labels;
    }

private:
    Scratch scratch_;
};

TEST_F(NamedSections, AFileMayRepeatASectionUnderSeveralNames) {
    EXPECT_THAT(labelsOf(fromFile("[channel.0]\nlabel = 'Veto'\n[Channel.2]\nLabel = 'µ paddle'\n")),
                ElementsAre("Veto", "", "µ paddle"));
}

TEST_F(NamedSections, ATypedValueWinsOverTheFiles) {
    EXPECT_THAT(labelsOf(bench::loadSettings({}, {"channel.1.label=new"}, fromFile("channel.1.label = 'old'"))),
                ElementsAre("", "new", ""));
}

TEST_F(NamedSections, OneCratesLabelWinsOverThatForAllCrates) {
    const bench::Settings settings = bench::loadSettings({}, {"channel.2:1.label=own", "channel.1.label=all"});
    EXPECT_THAT(labelsOf(settings, 1), ElementsAre("", "all", ""));
    EXPECT_THAT(labelsOf(settings, 2), ElementsAre("", "own", ""));
}

TEST_F(NamedSections, SurviveBeingSavedAsAFile) {
    const bench::Settings settings = bench::loadSettings({}, {"channel.2:1.label=a \"b\"", "channel.0.label=c"});
    EXPECT_EQ(listSettings(fromFile(toToml(settings))), listSettings(settings));
}

TEST_F(NamedSections, SurviveBeingStoredWithARun) {
    const db::SettingList stored = listSettings(bench::loadSettings({}, {"channel.1.label=x"}));
    const auto read = db::parseRunHeader(db::toJson({.settings = stored}, 0, std::nullopt), "run");
    const db::SettingList again = read.value_or(db::StoredHeader()).header.settings;
    EXPECT_THAT(labelsOf(bench::loadSettings({}, bench::assignmentsOf(again))), ElementsAre("", "x", ""));
}

TEST_F(NamedSections, AnUnknownKeyIsRefusedWithItsLine) {
    EXPECT_THAT(
        [&] { fromFile("[channel.3]\nlable = 'x'"); },
        ThrowsMessage<InputError>(testing::AllOf(HasSubstr("named.toml:2"), HasSubstr("channel.3.label"))));
}

TEST_F(NamedSections, ASectionWithoutANameIsRefused) {
    EXPECT_THAT([&] { fromFile("[channel]\nlabel = 'x'"); },
                ThrowsMessage<InputError>(HasSubstr("[channel.NAME]")));
}

TEST_F(NamedSections, ANameThatIsNoChannelIsRefused) {
    EXPECT_THAT([&] { labelsOf(fromFile("[channel.left]\nlabel = 'x'")); },
                ThrowsMessage<InputError>(HasSubstr("[channel.left]")));
}

}  // namespace
}  // namespace beambench::test
