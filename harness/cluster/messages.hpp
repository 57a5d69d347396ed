#pragma once

#include "harness/model/environment.hpp"
#include "harness/protocol/events.hpp"

// What the command and Dask's client (harness/python/assay/cluster/client.py) say to each other. The command
// sends an `Order`, and answers `Connected` with a list of `Task`. The client ends with `event::Reply` or
// `event::Failed`.
namespace assay::dask {

struct Order {
  std::string address;  ///< of the scheduler, or "local"
  size_t jobs = 0;      ///< the workers of a local cluster
  Words path;           ///< where the client finds Dask, beyond its own `sys.path`
  std::string scratch;
  std::string cwd;
  std::string out;
  std::string program;  ///< this assay, which a worker prefers if it exists there
  Words folders;        ///< all of their files are sent
  Words tables;
  Words options;
  VariableValues settings;
  VariableValues places;
  std::string setting_names;
  ASSAY_MESSAGE(Order, address, jobs, path, scratch, cwd, out, program, folders, tables, options, settings,
                places, setting_names)
};

struct Task {
  Words files;
  Words suites;       ///< as options
  std::string tests;  ///< a file for --only
  ASSAY_MESSAGE(Task, files, suites, tests)
};

struct Waiting {
  std::string address;
  ASSAY_MESSAGE(Waiting, address)
};

struct Connected {
  size_t threads = 0;
  ASSAY_MESSAGE(Connected, threads)
};

struct Returned {
  size_t index = 0;
  std::string worker;
  std::string folder;  ///< holds the task's run
  ASSAY_MESSAGE(Returned, index, worker, folder)
};

using ClientEvent = std::variant<Waiting, Connected, Returned, event::Reply, event::Failed>;

using assay::from_json;
using assay::to_json;

}  // namespace assay::dask
