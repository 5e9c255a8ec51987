// SPDX-License-Identifier: GPL-2.0-only

// An installed ns-3 does not include the test runner that test.py starts.

#include "ns3/test.h"

int
main(int argc, char* argv[])
{
    return ns3::TestRunner::Run(argc, argv);
}
