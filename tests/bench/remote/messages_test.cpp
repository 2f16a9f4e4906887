// Structs as packets, and back, without sockets.

#include "bench/multicrate/messages.hpp"

#include <gmock/gmock.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <cmath>
#include <random>

#include "bench/net/protocol.hpp"
#include "bench/remote/messages.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;
namespace net = bench::net;
namespace protobuf = google::protobuf;

db::RunHeader headerOfTwoChannels() {
    return {.run = 7,
            .source = "emulator",
            .samples = 100,
            .sampleNs = 2.5,
            .map = {{1, 0, 0, 0}, {1, 1, 1, 0}},
            .settings = {{"crate.number", "3"}},
            .constants = {.channels = {{"a", 1.5}, {"b", 2.5}}, .gainsFollowConditions = true}};
}

/// Sets every field of a message to a random value, knowing only its .proto file. The few fields that must agree
/// with others get values that do.
class RandomMessage {
public:
    explicit RandomMessage(std::string_view type) {
        const std::unique_ptr<protobuf::Message> message(net::prototypeOf(type).New());
        fill(*message);
        head_ = std::string(net::kGreeting) + message->SerializeAsString();
    }

    [[nodiscard]] net::Packet packet() const { return net::Packet::of(head_, data_); }

private:
    using Field = protobuf::FieldDescriptor;

    static int lengthOf(const Field& field) {
        const std::map<std::string, int> special{
            {"beambench.VertexDisplay.residuals", bench::VertexDisplay::kBins},
            {"beambench.FragmentMessage.counts", 1}};
        const auto found = special.find(field.full_name());
        return found != special.end() ? found->second : 2;
    }

    std::string textFor(const Field& field) {
        if (field.name() == "json") {
            return db::toJson(headerOfTwoChannels(), 0, std::nullopt);
        }
        if (field.containing_type()->name() == "EventCount") {
            return std::string(bench::EventCounter::all()[random_() % bench::EventCounter::all().size()]->name());
        }
        return std::to_string(++rising_) + (field.type() == Field::TYPE_BYTES ? "\xE9" : "é");
    }

    void fillRange(protobuf::Message& range) {
        constexpr std::size_t kBytes = sizeof(std::uint64_t) * bench::Persistence::kRows;
        range.GetReflection()->SetUInt64(&range, range.GetDescriptor()->field(0), data_.size());
        range.GetReflection()->SetUInt64(&range, range.GetDescriptor()->field(1), kBytes);
        data_.append(kBytes, static_cast<char>(random_() % 64));
    }

    void addValue(protobuf::Message& message, const Field& field) {
        using R = protobuf::Reflection;
        const auto put = [&](auto set, auto add, const auto& value) {
            (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, value);
        };
        // Keys and times must rise. Islands must lie within the samples.
        int number = field.containing_type()->name() == "Islands" ? 1 + static_cast<int>(random_() % 200)
                                                                  : rising_ += 1 + static_cast<int>(random_() % 5);
        if (field.full_name() == "beambench.SecondAxis.bins") {
            number = 2;  // a histogram's two counts fill one column
        }
        switch (field.cpp_type()) {
            case Field::CPPTYPE_INT32:
                put(&R::SetInt32, &R::AddInt32, -number);
                break;
            case Field::CPPTYPE_INT64:
                put(&R::SetInt64, &R::AddInt64, -(std::int64_t{number} << 33));
                break;
            case Field::CPPTYPE_UINT32:
                put(&R::SetUInt32, &R::AddUInt32, static_cast<std::uint32_t>(number));
                break;
            case Field::CPPTYPE_UINT64:
                put(&R::SetUInt64, &R::AddUInt64, static_cast<std::uint64_t>(number) << 33);
                break;
            case Field::CPPTYPE_DOUBLE:
                put(&R::SetDouble, &R::AddDouble, number / 3.0);
                break;
            case Field::CPPTYPE_FLOAT:
                put(&R::SetFloat, &R::AddFloat, static_cast<float>(number) / 3);
                break;
            case Field::CPPTYPE_BOOL:
                put(&R::SetBool, &R::AddBool, random_() % 2 == 0);
                break;
            case Field::CPPTYPE_ENUM:
                put(&R::SetEnumValue, &R::AddEnumValue, number % field.enum_type()->value_count());
                break;
            default:
                put(&R::SetString, &R::AddString, textFor(field));
        }
    }

    // NOLINTNEXTLINE(misc-no-recursion): no message holds one of its own type
    void fill(protobuf::Message& message) {
        const protobuf::Descriptor& type = *message.GetDescriptor();
        if (type.name() == "DataRange") {
            fillRange(message);
            return;
        }
        const bool isOneOf = type.real_oneof_decl_count() > 0;
        const int first = isOneOf ? static_cast<int>(random_() % static_cast<unsigned>(type.field_count())) : 0;
        for (int f = first; f < (isOneOf ? first + 1 : type.field_count()); ++f) {
            const Field& field = *type.field(f);
            for (int n = field.is_repeated() ? lengthOf(field) : 1; n > 0; --n) {
                if (field.cpp_type() != Field::CPPTYPE_MESSAGE) {
                    addValue(message, field);
                } else {
                    fill(field.is_repeated() ? *message.GetReflection()->AddMessage(&message, &field)
                                             : *message.GetReflection()->MutableMessage(&message, &field));
                }
            }
        }
    }

    std::mt19937 random_{static_cast<unsigned>(below(1'000'000))};
    int rising_ = 10'000;
    std::string head_;
    std::string data_;
};

/// Decodes a packet into the struct for its type, and encodes that again.
net::Packet throughStruct(const std::string& type, const net::Packet& packet) {
    if (type == "Request") {
        return net::encode(net::decodeRequest(packet));
    }
    if (type == "Response") {
        return net::encode(net::decodeResponse(packet));
    }
    return type == "RunOrder" ? net::encode(net::decodeRunOrder(packet))
                              : net::encode(net::decodeFromFrontEnd(packet));
}

class MessageProperty : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Each, MessageProperty, testing::Values("Request", "Response", "FromFrontEnd", "RunOrder"),
                         [](const auto& each) { return each.param; });

TEST_P(MessageProperty, EveryFieldOfTheProtoFileSurvivesTheStruct) {
    EXPECT_TRUE(rc::check([&] {
        const net::Packet sent = RandomMessage(GetParam()).packet();
        const net::Packet again = throughStruct(GetParam(), sent);
        RC_ASSERT(again.head == sent.head);
        RC_ASSERT((again.data == sent.data));
    }));
}

TEST_P(MessageProperty, DamagedBytesAreRefusedOrDecoded) {
    EXPECT_TRUE(rc::check([&] {
        net::Packet packet = RandomMessage(GetParam()).packet();
        packet.head = std::string(net::kGreeting) + mutated(packet.head.substr(net::kGreeting.size()));
        packet.data.remove_suffix(below(4) == 0 ? below(packet.data.size() + 1) : 0);
        try {
            RC_ASSERT(throughStruct(GetParam(), packet).data.size() <= packet.data.size());
        } catch (const InputError& error) {
            RC_ASSERT(std::string_view(error.what()).starts_with("a message is damaged"));
        }
    }));
}

/// Why a packet is refused. Empty if it is not.
std::string refusalOfPacket(const std::string& type, const net::Packet& packet) {
    try {
        std::ignore = throughStruct(type, packet);
    } catch (const InputError& error) {
        return error.what();
    }
    return "";
}

std::string refusalOfSnapshot(const bench::Snapshot& snapshot) {
    return refusalOfPacket("Response", net::encode(net::Response{.snapshot = snapshot}));
}

std::string refusalOfFill(bench::LiveFill fill) {
    return refusalOfSnapshot({.live = std::make_shared<bench::LiveFill>(std::move(fill))});
}

TEST(Message, AnotherVersionIsRefusedWithBothNumbers) {
    EXPECT_THAT(refusalOfPacket("Request", {"beambench protocol 45\n"}),
                HasSubstr("the other end speaks protocol 45, and this program speaks protocol 4"));
}

TEST(Message, TheFormatOfTheReleaseIsRefusedByName) {
    EXPECT_THAT(refusalOfPacket("Request", {"beambench 0.1.0 3\n\x01"}),
                HasSubstr("protocol 3 (beambench 0.1.0)"));
}

TEST(Message, OneWithoutAGreetingIsRefused) {
    EXPECT_THAT(refusalOfPacket("Request", {""}), HasSubstr("no protocol of beambench"));
}

TEST(Message, OneThatIsTooLongIsRefused) {
    const net::Packet packet{std::string(net::kGreeting) + std::string(net::kMostHeadBytes, '\0')};
    EXPECT_THAT(refusalOfPacket("Response", packet), HasSubstr("too long"));
}

TEST(Message, NestingIsLimited) {
    // These two bytes open and close a group in field 15, which no Request has.
    const auto nested = [](std::size_t depth) {
        return net::Packet{std::string(net::kGreeting) + std::string(depth, '\x7B') + std::string(depth, '\x7C')};
    };
    EXPECT_EQ(refusalOfPacket("Request", nested(16)), "");
    EXPECT_THAT(refusalOfPacket("Request", nested(17)), HasSubstr("nested more than 16 deep"));
}

TEST(Message, AnUnknownKindOfCommandIsRefused) {
    // Field 2, the command, holds only an empty field 15.
    const net::Packet packet{std::string(net::kGreeting) + std::string("\x12\x02\x7A\x00", 4)};
    EXPECT_THAT(refusalOfPacket("Request", packet), HasSubstr("Command is of a kind"));
}

TEST(Message, AnUnknownEnumValueIsRefused) {
    EXPECT_THAT(refusalOfSnapshot({.state = static_cast<bench::State>(5)}), HasSubstr("enum value"));
}

TEST(Message, StatesHaveTheNamesOfTheProtoFile) {
    const protobuf::EnumDescriptor& states = *net::prototypeOf("Snapshot").GetDescriptor()->field(0)->enum_type();
    for (int i = 0; i < states.value_count(); ++i) {
        EXPECT_THAT(states.value(i)->name(),
                    testing::StrCaseEq("state_" + std::string(stateName(static_cast<bench::State>(i)))));
    }
}

TEST(Message, PersistenceOfAPartColumnIsRefused) {
    EXPECT_THAT(refusalOfFill({.sampleNs = 1, .persistence = {.cells = {1, 2, 3}}}), HasSubstr("number of cells"));
}

TEST(Message, AnIslandBeyondTheSamplesIsRefused) {
    EXPECT_THAT(refusalOfFill({.sampleNs = 1, .islands = {{1, 3, 0}}, .picked = {.samples = {1, 2, 3}}}),
                HasSubstr("beyond its samples"));
}

TEST(Message, AFillWithoutASamplePeriodIsRefused) {
    EXPECT_THAT(refusalOfFill({.sampleNs = NAN}), HasSubstr("no sample period"));
}

TEST(Message, AHistoryWithAShortSeriesIsRefused) {
    const bench::RunHistory history{{1, 2}, {{"fills_written", {5}}}};
    EXPECT_THAT(refusalOfSnapshot({.history = std::make_shared<bench::RunHistory>(history)}),
                HasSubstr("not as long as its times"));
}

TEST(Message, ATableWithAShortRowIsRefused) {
    const bench::ProcedureStatus procedure{.channels = {{"a", "b"}, {{bench::Cell(2.5)}}}};
    EXPECT_THAT(refusalOfSnapshot({.procedure = std::make_shared<bench::ProcedureStatus>(procedure)}),
                HasSubstr("one cell for each column"));
}

TEST(Message, MoreChannelsThanTheHeaderHasAreRefused) {
    const bench::RunStatus run{.header = headerOfTwoChannels(), .channels = std::vector<bench::ChannelStatus>(3)};
    EXPECT_THAT(refusalOfSnapshot({.run = run}), HasSubstr("more channels"));
}

TEST(Message, APathWithAZeroByteIsRefused) {
    const bench::RunRequest run{.replay = std::string("run\0.mid", 8)};
    EXPECT_THAT(refusalOfPacket("Request", net::encode(net::Request{.command = run})), HasSubstr("zero byte"));
}

TEST(Message, ANameThatIsNotUtf8ArrivesWithAReplacementCharacter) {
    const net::Request back =
        net::decodeRequest(net::encode(net::Request{.command = bench::Acknowledge{"a\xE9"}}));
    EXPECT_EQ(std::get<bench::Acknowledge>(back.command.value_or(bench::StopRun{})).alarm, "a\uFFFD");
}

TEST(Message, ARunHeaderKeepsWhatNoRunFileHolds) {
    const net::Response sent{.snapshot = {.run = bench::RunStatus{.header = headerOfTwoChannels()}}};
    const db::RunHeader back =
        net::decodeResponse(net::encode(sent)).snapshot.run.value_or(bench::RunStatus{}).header;
    EXPECT_TRUE(back.constants.gainsFollowConditions);
}

TEST(Message, BanksAreReadInPlaceFromTheSecondFrame) {
    const std::string banks = "the banks of a fragment";
    const net::Packet packet =
        net::encode(net::FragmentMessage{.fragment = {.banks = std::as_bytes(std::span(banks))}});
    EXPECT_EQ(packet.data, banks);
    const auto back = std::get<net::FragmentMessage>(net::decodeFromFrontEnd(packet));
    EXPECT_EQ(static_cast<const void*>(back.fragment.banks.data()), static_cast<const void*>(packet.data.data()));
}

TEST(Message, BanksBeyondTheSecondFrameAreRefused) {
    const std::array<std::byte, 8> banks{};
    net::Packet packet = net::encode(net::FragmentMessage{.fragment = {.banks = banks}});
    packet.data.remove_suffix(1);
    EXPECT_THAT(refusalOfPacket("FromFrontEnd", packet), HasSubstr("more data than the second frame holds"));
}

TEST(Message, ACountOfAnUnknownNameIsIgnored) {
    const bench::EventCounter& counter = *bench::EventCounter::all().back();
    net::FragmentMessage message{.number = 3};
    message.fragment.counts[counter] = 5;
    net::Packet packet = net::encode(message);
    packet.head.at(packet.head.rfind(counter.name())) = '?';
    const auto back = std::get<net::FragmentMessage>(net::decodeFromFrontEnd(packet));
    EXPECT_EQ(back.number, 3);
    EXPECT_THAT(back.fragment.counts.values, testing::Each(0));
}

TEST(Message, ACountThatIsNotANumberIsRefused) {
    const bench::RunStatus run{.header = headerOfTwoChannels(),
                               .monitoring = {.counters = {{.name = "islands", .value = NAN}}}};
    EXPECT_THAT(refusalOfSnapshot({.run = run}), HasSubstr("count that is out of range"));
}

}  // namespace
}  // namespace beambench::test
