// The WAL's settings that are read outside axis.cpp, and the defaults that depend on the machine.
#pragma once

#include "engine/common/setting.hpp"

namespace contend {

enum class WalSink { memory, file, device };

extern const Setting<OneOf<WalSink>> kWalSink;
extern const Setting<Size> kWalWriterWakeAfter;  // in pages

// The sink that the settings name, or that they imply by configuring it. Throws InputError if they disagree.
WalSink wal_sink_of(const Settings& settings, WalSink otherwise);

// Fills in what `config.settings` leave open. Latency and bandwidth apply only to WalSink::device.
void complete_wal_config(EngineConfig& config, WalSink sink, Duration latency,
                         std::uint64_t bytes_per_second);

}  // namespace contend
