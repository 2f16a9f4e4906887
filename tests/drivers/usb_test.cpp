// The real libusb against a USBTMC device that umockdev puts behind its ioctls.

#include <gmock/gmock.h>
#include <linux/usbdevice_fs.h>
#include <sys/ioctl.h>
#include <umockdev.h>

#include <cstring>
#include <list>
#include <utility>

#include "beambench/errors.hpp"
#include "bench/support/guarded.hpp"
#include "boards/instruments/models.hpp"
#include "drivers/instruments/scpi_supply.hpp"
#include "drivers/wire/usbtmc.hpp"

namespace beambench::test {
namespace {

namespace usbtmc = wire::usbtmc;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kNode = "/dev/bus/usb/001/007";
constexpr const char* kDescriptors =
    "1201000200000040e6055024000100000301"  // the device: 05e6:2450, with a serial number
    "090220000101008032"                    // one configuration
    "0904000002fe030100"                    // a USB488 interface
    "07050102000200"                        // bulk out
    "07058202000200";                       // bulk in

struct Behaviour {
    std::size_t replyPiece = 1000;  ///< bytes for each read request
    std::size_t packet = 1000;      ///< bytes for each transfer
    bool emptyPacketFirst = false;
    bool silent = false;
    int stalls = 0;  ///< reads that are yet to stall
    bool halted = false;
    bool unplugged = false;
    int pollsToClear = 0;  ///< how many polls of each clear are answered with "pending"
    int aborts = 0;
    int failedAborts = 0;  ///< aborts that were polled before their short packet was read
    int clearedHalts = 0;
};

using Data = std::shared_ptr<UMockdevIoctlData>;

Data resolve(UMockdevIoctlData* in, std::size_t offset, std::size_t size) {
    return {umockdev_ioctl_data_resolve(in, offset, size, nullptr), [](auto* data) { g_clear_object(&data); }};
}

class Usb : public testing::Test {
protected:
    void SetUp() override {
        if (umockdev_in_mock_environment() == 0) {
            GTEST_SKIP() << "this needs umockdev's library preloaded, as ctest does";
        }
        g_signal_connect_data(handler_.get(), "handle-ioctl", reinterpret_cast<GCallback>(onIoctl), this, nullptr,
                              GConnectFlags{});
        plugIn();
        ASSERT_TRUE(umockdev_testbed_attach_ioctl(bed_.get(), kNode, handler_.get(), nullptr));
    }

    void plugIn() {
        const std::string description =
            std::string(
                "P: /devices/usb1/1-1\nN: bus/usb/001/007\nE: SUBSYSTEM=usb\nE: DEVTYPE=usb_device\n"
                "E: DEVNAME=/dev/bus/usb/001/007\nE: BUSNUM=001\nE: DEVNUM=007\nA: busnum=1\\n\nA: "
                "devnum=7\\n\nA: speed=480\\n\n"
                "A: bConfigurationValue=1\\n\nH: descriptors=") +
            kDescriptors + "\n";
        ASSERT_TRUE(umockdev_testbed_add_from_string(bed_.get(), description.c_str(), nullptr));
        behave([](Behaviour& b) { b.unplugged = false; });
    }

    void unplug() {
        behave([](Behaviour& b) { b.unplugged = true; });
        umockdev_testbed_remove_device(bed_.get(), "/sys/devices/usb1/1-1");
    }

    void behave(const std::function<void(Behaviour&)>& change) { behaviour_.update(change); }
    [[nodiscard]] Behaviour seen() const { return behaviour_.copy(); }

private:
    struct Request {
        Data urb;
        Data buffer;
        bool done = false;

        [[nodiscard]] usbdevfs_urb& header() const { return *reinterpret_cast<usbdevfs_urb*>(urb->data); }
        [[nodiscard]] std::span<std::uint8_t> bytes() const {
            return {buffer->data, static_cast<std::size_t>(buffer->data_len)};
        }
        void finish(int status, std::size_t size) {
            header().status = status;
            header().actual_length = static_cast<int>(size);
            done = true;
        }
    };

    static gboolean onIoctl(UMockdevIoctlBase* /*handler*/, UMockdevIoctlClient* client, Usb* self) {
        int error = 0;
        self->behave([&](Behaviour& b) {
            error = b.unplugged ? ENODEV
                                : self->answer(umockdev_ioctl_client_get_request(client),
                                               umockdev_ioctl_client_get_arg(client), b);
        });
        umockdev_ioctl_client_complete(client, error == 0 ? 0 : -1, error);
        return 1;
    }

    int answer(unsigned long request, UMockdevIoctlData* argument, Behaviour& b) {
        if (request == USBDEVFS_SUBMITURB) {
            Request& own = requests_.emplace_back(Request{resolve(argument, 0, sizeof(usbdevfs_urb))});
            own.buffer = resolve(own.urb.get(), offsetof(usbdevfs_urb, buffer),
                                 static_cast<std::size_t>(own.header().buffer_length));
            if (own.header().type == USBDEVFS_URB_TYPE_CONTROL) {
                control(own, b);
            } else if (own.header().endpoint == 1) {
                take(own, b);
            } else {
                give(own, b);
            }
        } else if (request == USBDEVFS_DISCARDURB && !requests_.empty()) {
            requests_.front().finish(-ENOENT, 0);
        } else if (request == USBDEVFS_REAPURBNDELAY) {
            if (requests_.empty() || !requests_.front().done) {
                return EAGAIN;
            }
            umockdev_ioctl_data_set_ptr(resolve(argument, 0, sizeof(void*)).get(), 0, requests_.front().urb.get());
            requests_.pop_front();
        } else if (request == USBDEVFS_CLEAR_HALT && *resolve(argument, 0, sizeof(unsigned))->data == 0x82) {
            ++b.clearedHalts;
            b.halted = false;
        } else if (request == USBDEVFS_CLEAR_HALT) {
            outputHalted_ = false;
        } else if (request == USBDEVFS_GET_CAPABILITIES) {
            const std::uint32_t capabilities = USBDEVFS_CAP_BULK_CONTINUATION | USBDEVFS_CAP_NO_PACKET_SIZE_LIM;
            std::memcpy(resolve(argument, 0, sizeof capabilities)->data, &capabilities, sizeof capabilities);
        }
        return 0;
    }

    void control(Request& request, Behaviour& b) {
        const std::span bytes = request.bytes();
        std::vector<std::uint8_t> reply(bytes.size() - 8);
        if (bytes[0] == 0x80) {  // the languages, or the serial number
            reply = bytes[2] == 0 ? std::vector<std::uint8_t>{4, 3, 9, 4}
                                  : std::vector<std::uint8_t>{6, 3, '4', 0, '2', 0};
        } else {
            reply[0] = statusOfClassRequest(bytes[1], b);
            transfer_.clear();
            reply_.clear();
        }
        std::ranges::copy(reply, &bytes[8]);
        request.finish(0, reply.size());
    }

    std::uint8_t statusOfClassRequest(std::uint8_t request, Behaviour& b) {
        constexpr std::uint8_t kFailed = 0x80;
        if (request == usbtmc::kClear) {
            outputHalted_ = true;
            pollsLeft_ = b.pollsToClear;
        } else if (request == usbtmc::kClear + 1 && pollsLeft_-- > 0) {
            return usbtmc::kPending;
        } else if (request == usbtmc::kAbortIn) {
            ++b.aborts;
            owesEndOfAbort_ = true;
        } else if (request == usbtmc::kAbortIn + 1 && std::exchange(owesEndOfAbort_, false)) {
            ++b.failedAborts;
            return kFailed;
        }
        return usbtmc::kSuccess;
    }

    void take(Request& request, const Behaviour& b) {
        if (outputHalted_) {
            request.finish(-EPIPE, 0);
            return;
        }
        const std::span bytes = request.bytes();
        const usbtmc::Header header = usbtmc::Header::parse(bytes).value_or(usbtmc::Header{});
        EXPECT_TRUE(header.tag != 0 && bytes.size() % 4 == 0);
        if (header.message == usbtmc::kCommand) {
            const auto reply =
                model_.handle(std::string(bytes.begin() + 12, bytes.begin() + 12 + header.size - 1));
            reply_ = reply ? *reply + '\n' : "";
        } else {
            const std::string piece = reply_.substr(0, b.replyPiece);
            reply_.erase(0, piece.size());
            const auto head =
                usbtmc::Header{usbtmc::kRead, header.tag, static_cast<std::uint32_t>(piece.size()), reply_.empty()}
                    .bytes();
            transfer_ = std::string(head.begin(), head.end()) + piece;
            owesEmptyPacket_ = b.emptyPacketFirst;
        }
        request.finish(0, bytes.size());
    }

    void give(Request& request, Behaviour& b) {
        b.halted = b.halted || b.stalls-- > 0;
        if (b.halted) {
            request.finish(-EPIPE, 0);
        } else if (std::exchange(owesEndOfAbort_, false)) {
            request.finish(0, 0);
        } else if (!b.silent) {
            const std::size_t size =
                std::exchange(owesEmptyPacket_, false) ? 0 : std::min(b.packet, transfer_.size());
            std::copy_n(transfer_.begin(), size, request.bytes().begin());
            transfer_.erase(0, size);
            request.finish(0, size);
        }
    }

    bench::Guarded<Behaviour> behaviour_;
    // The lock of `behaviour_` guards these too.
    emulator::SupplyModel model_{{}, 65};
    std::list<Request> requests_;
    std::string reply_;
    std::string transfer_;
    bool owesEmptyPacket_ = false;
    bool owesEndOfAbort_ = false;
    bool outputHalted_ = false;
    int pollsLeft_ = 0;

    std::unique_ptr<UMockdevIoctlBase, decltype(&g_object_unref)> handler_{umockdev_ioctl_base_new(),
                                                                           g_object_unref};
    std::unique_ptr<UMockdevTestbed, decltype(&g_object_unref)> bed_{umockdev_testbed_new(), g_object_unref};
};

constexpr std::chrono::milliseconds kPatience{3000};

TEST_F(Usb, FindsTheInstrument) {
    const auto found = instruments::findUsbInstruments();
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].address, "usb:05e6:2450:42");
}

TEST_F(Usb, DrivesAnInstrumentPastTheLastTag) {
    instruments::ScpiSupply supply("usb:05e6:2450:42", kPatience);
    supply.switchOn(70);
    for (int volts = 0; volts <= 25; ++volts) {
        supply.setVolts(volts);
        EXPECT_EQ(supply.status().volts, volts);
    }
}

TEST_F(Usb, RefusesAnotherSerialNumber) {
    EXPECT_THAT([] { instruments::Scpi("usb:05e6:2450:43", kPatience).identity(); },
                ThrowsMessage<DeviceError>(HasSubstr("no such USBTMC device")));
}

TEST_F(Usb, JoinsAReplyThatComesInPieces) {
    behave([](Behaviour& b) { b = {.replyPiece = 7, .packet = 8, .emptyPacketFirst = true}; });
    EXPECT_EQ(instruments::Scpi("usb:05e6:2450", kPatience).identity(),
              "KEITHLEY INSTRUMENTS,MODEL 2450,EMULATED,1.0");
}

TEST_F(Usb, AReadThatTimesOutLeavesNoStaleReply) {
    instruments::Scpi scpi("usb:05e6:2450", std::chrono::milliseconds(500));
    scpi.send("SOUR:VOLT 12");
    behave([](Behaviour& b) { b.silent = true; });
    EXPECT_THAT([&] { scpi.ask("SOUR:VOLT?"); }, ThrowsMessage<DeviceError>(HasSubstr("timed out")));
    EXPECT_GE(seen().aborts, 1);
    behave([](Behaviour& b) { b.silent = false; });
    EXPECT_EQ(scpi.askNumber("OUTP?"), 0);
}

TEST_F(Usb, AnAbortedReadIsEmptiedBeforeItIsPolled) {
    behave([](Behaviour& b) { b.silent = true; });
    EXPECT_THROW(instruments::Scpi("usb:05e6:2450", std::chrono::milliseconds(500)).identity(), DeviceError);
    EXPECT_EQ(seen().aborts, 1);
    EXPECT_EQ(seen().failedAborts, 0);
}

TEST_F(Usb, WaitsForASlowClear) {
    behave([](Behaviour& b) { b.pollsToClear = 80; });
    EXPECT_THAT(instruments::Scpi("usb:05e6:2450", std::chrono::seconds(30)).identity(), HasSubstr("2450"));
}

TEST_F(Usb, AClearThatOutlastsTheTimeoutNamesTheSetting) {
    behave([](Behaviour& b) { b.pollsToClear = 100000; });
    EXPECT_THAT([] { instruments::Scpi("usb:05e6:2450", std::chrono::milliseconds(500)).identity(); },
                ThrowsMessage<DeviceError>(HasSubstr("raise slow.timeout_ms")));
}

TEST_F(Usb, RecoversFromAStall) {
    instruments::Scpi scpi("usb:05e6:2450", kPatience);
    scpi.send("SOUR:VOLT 12");
    behave([](Behaviour& b) { b.stalls = 1; });
    EXPECT_EQ(scpi.askNumber("SOUR:VOLT?"), 12);
    EXPECT_EQ(seen().clearedHalts, 1);
}

TEST_F(Usb, FailsOnlyWhileTheInstrumentIsUnplugged) {
    instruments::Scpi scpi("usb:05e6:2450", kPatience);
    scpi.send("SOUR:VOLT 12");
    unplug();
    EXPECT_THAT([&] { scpi.ask("SOUR:VOLT?"); },
                ThrowsMessage<DeviceError>(HasSubstr("usb:05e6:2450, at SOUR:VOLT?: no such")));
    plugIn();
    EXPECT_EQ(scpi.askNumber("SOUR:VOLT?"), 12);
}

}  // namespace
}  // namespace beambench::test
