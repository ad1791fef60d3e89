using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using Microsoft.Boogie;
using Microsoft.Dafny;
using VC;
using VCGeneration;
using Program = Microsoft.Dafny.Program;

namespace DafCheck;

/// <summary>One assertion batch's result. The outcome is `Settled` where Z3 was not asked.</summary>
record Batch(ICanVerify Owner, bool WellFormedness, string Outcome, long Resources, double Seconds, List<DafnyDiagnostic> Errors);

/// <summary>What Z3 is about to be asked, with the limits in force and those that the program itself sets.</summary>
record Query(string Hash, uint ResourceLimit, double Seconds, string OwnLimits);

/// <summary>Z3 ended in mid-proof, with this exit code.</summary>
public class SolverEnded(int code) : Exception($"Z3 ended with exit code {code}") {
  public int Code { get; } = code;
}

/// <summary>What `dafny verify` does after resolution, one batch at a time and on the calling thread.</summary>
class Verifier(Program program, uint resourceLimit, double seconds, Func<Query, bool> isSettled) {
  static Solver solver;
  /// <summary>Z3 keeps its options across a reset, so it serves only programs that set the same ones.</summary>
  static string solverOptions;

  readonly DafnyOptions options = program.Options;
  readonly uint ownResourceLimit = program.Options.ResourceLimit;
  CheckerPool checkers;
  Microsoft.Boogie.Program outline;

  public static int SolverId => solver?.Id ?? 0;

  /// <summary>Time spent waiting for Z3.</summary>
  public TimeSpan Solving { get; private set; }

  /// <summary>Whether a declaration's batches can be left out. A module is translated only if one's cannot.</summary>
  public Func<ICanVerify, bool> IsKnown { get; set; } = _ => false;

  /// <summary>Is told when all of a declaration's batches have been made, unless the translator found an error.</summary>
  public Action<ICanVerify> Finished { get; set; } = _ => { };

  public IEnumerable<Batch> Verify(IReadOnlyList<ICanVerify> chosen, bool chosenOnly) {
    var before = (program.Compilation.UrisToVerify, options.VerifyAllModules, options.ResourceLimit);
    var selection = new Selection(before.UrisToVerify, chosen, chosenOnly);
    program.Compilation.UrisToVerify = selection;
    options.VerifyAllModules |= chosen.Any(owner => owner.Origin.FromIncludeDirective(program) || owner.ContainingModule.Origin.FromIncludeDirective(program));
    options.ResourceLimit = resourceLimit > 0 ? resourceLimit : ownResourceLimit;
    try {
      foreach (var batch in Batches(chosen, selection)) {
        yield return batch;
      }
    } finally {
      (program.Compilation.UrisToVerify, options.VerifyAllModules, options.ResourceLimit) = before;
      solver?.Release();
      Prelude.Release();
    }
  }

  IEnumerable<Batch> Batches(IReadOnlyList<ICanVerify> chosen, Selection selection) {
    options.CreateSolver = (_, _) => solver;
    using var engine = new ExecutionEngine(options, new EmptyVerificationResultCache(), InlineScheduler.Instance);
    foreach (var module in chosen.GroupBy(owner => owner.ContainingModule)) {
      if (!BoogieGenerator.ShouldVerifyModule(program, module.Key)) {
        continue;
      }
      var (boogie, bodies, pruning) = (default(Microsoft.Boogie.Program), default(ILookup<ICanVerify, Implementation>), default(Pruning));
      foreach (var owner in module.Where(owner => !IsKnown(owner))) {
        if (boogie == null) {
          boogie = Translate(engine, module.Key, [.. module], selection);
          bodies = boogie.Implementations.Where(body => !body.IsSkipVerification(options))
            .OrderByDescending(body => body.Priority).ToLookup(body => Owner(body.tok));
          pruning = new Pruning(boogie);
        }
        foreach (var split in bodies[owner].SelectMany(body => Splits(engine, pruning.Globals, body))) {
          pruning.Apply(split);
          yield return Check(owner, split);
        }
        if (!program.Reporter.HasErrors) {
          Finished(owner);
        }
      }
    }
  }

  Microsoft.Boogie.Program Translate(ExecutionEngine engine, ModuleDefinition module, HashSet<ICanVerify> chosen, Selection selection) {
    var prelude = Prelude.For(options);
    var own = prelude.Translate(program, module, selection);
    own.RemoveTopLevelDeclarations(d => d is Implementation body && !chosen.Contains(Owner(body.tok)));
    outline = prelude.Outline();
    return prelude.Link(own, engine, options);
  }

  /// <summary>A body's assertion batches. They are made in its turn, which may never come.</summary>
  List<ManualSplit> Splits(ExecutionEngine engine, Microsoft.Boogie.Program globals, Implementation body) {
    var generator = new VerificationConditionGenerator(globals, engine.CheckerPool);
    var run = new ImplementationRun(body, TextWriter.Null);
    generator.PrepareImplementation(run, new VerificationResultCollector(options), out _, out _);
    ConditionGeneration.ResetPredecessors(body.Blocks);
    var splits = ManualSplitFinder.GetParts(options, run,
      (token, blocks) => new ManualSplit(options, () => blocks, generator, run, token)).ToList();
    for (var index = 0; index < splits.Count; index++) {
      splits[index].SplitIndex = index;
    }
    return splits;
  }

  static ICanVerify Owner(IToken origin) => (ICanVerify)origin.GetType().GetProperty("CanVerify").GetValue(origin);

  Batch Check(ICanVerify owner, ManualSplit split) {
    var body = split.Implementation;
    Connect(string.Join(' ', options.ProverOptions.Concat(body.GetExtraSMTOptions().Select(option => option.ToString()))
      .Append($"{body.RandomSeed}")));
    var (resources, limit) = (body.GetResourceLimit(options), seconds > 0 ? seconds : body.GetTimeLimit(options));
    var (result, before, started, settled) = (Only(SolverOutcome.Undetermined), solver.Waited, TimeSpan.Zero, false);
    // Where Z3 is asked for further errors, it gets every command that `dafny verify` would give it before.
    solver.SkipsModels = options.ErrorLimit == 1 && !options.ExtractCounterexample;
    solver.IsSettled = hash => {
      var ownLimits = $"{(resources == resourceLimit ? ownResourceLimit : resources)}:{body.GetTimeLimit(options)}";
      settled = isSettled(new Query(hash, resources, limit, ownLimits));
      if (!settled) {
        started = solver.Worked;
        solver.Allow(limit);
      }
      return settled;
    };
    try {
      result = Solve(split);
    } catch (Exception) when (solver.Dead || solver.Complaint != null) {
      // Told apart below: Boogie catches some of these itself.
    } finally {
      solver.Allow(0);
      solver.IsSettled = null;
      Solving += solver.Waited - before;
    }
    var wellFormedness = body.Name.StartsWith("CheckWellFormed$") || body.Name.StartsWith("CheckWellformed$");
    if (settled) {
      return new Batch(owner, wellFormedness, "Settled", 0, 0, []);
    }
    var worked = solver.Worked - started;
    if (solver.Dead || solver.Expired || solver.Complaint != null ||
        result.Outcome is not (SolverOutcome.Valid or SolverOutcome.Invalid or SolverOutcome.OutOfResource)) {
      var (spoilt, code) = (solver, solver.Stop());
      (solver, checkers) = (null, null);
      result = spoilt.Expired ? Only(SolverOutcome.TimeOut)
        : spoilt.Dead ? code == Solver.OutOfMemory ? Only(SolverOutcome.OutOfMemory) : throw new SolverEnded(code)
        : spoilt.Complaint != null ? Only(SolverOutcome.Undetermined) : result;
    }
    var errors = new BatchErrorReporter(options);
    Compilation.ReportDiagnosticsInResult(options, owner.NavigationRange.StartToken.val,
      BoogieGenerator.ToDafnyToken(split.Token), (uint)limit, result, errors);
    return new Batch(owner, wellFormedness, result.Outcome.ToString(), result.ResourceCount, worked.TotalSeconds, errors.AllMessages);
  }

  static VerificationRunResult Only(SolverOutcome outcome) => new(0, 0, default, outcome, default, 0, [], [], [], 0, null, []);

  void Connect(string wanted) {
    if (solver == null || solverOptions != wanted) {
      solver?.Stop();
      (solver, solverOptions, checkers) = (new Solver(wanted), wanted, null);
    }
    checkers ??= new CheckerPool(options);
  }

  VerificationRunResult Solve(Split split) {
    var checker = checkers.FindCheckerFor(outline, split, default).GetAwaiter().GetResult();
    var collector = new VerificationResultCollector(options);
    split.BeginCheck(TextWriter.Null, checker, collector, null, 0,
      split.Implementation.GetResourceLimit(options), default).GetAwaiter().GetResult();
    checker.ProverTask.GetAwaiter().GetResult();
    var result = split.ReadOutcome(0, checker, collector);
    checker.GoBackToIdle().GetAwaiter().GetResult();
    return result;
  }
}

/// <summary>Runs a task where it is queued. The worker's thread already has the large stack that Boogie wants.</summary>
class InlineScheduler : System.Threading.Tasks.TaskScheduler {
  public static readonly InlineScheduler Instance = new();
  protected override void QueueTask(System.Threading.Tasks.Task task) => TryExecuteTask(task);
  protected override bool TryExecuteTaskInline(System.Threading.Tasks.Task task, bool queued) => TryExecuteTask(task);
  protected override IEnumerable<System.Threading.Tasks.Task> GetScheduledTasks() => [];
}
