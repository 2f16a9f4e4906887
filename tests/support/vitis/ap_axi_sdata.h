#pragma once

template <int Data, int User, int Id, int Destination>
struct ap_axiu {
    unsigned data = 0;
    unsigned keep = 0;
    unsigned strb = 0;
    bool last = false;
};
