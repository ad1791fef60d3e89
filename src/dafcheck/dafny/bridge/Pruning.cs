using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Microsoft.Boogie;
using VC;

namespace DafCheck;

/// <summary>
/// Boogie's choice of the declarations that go into a query, in time that does not grow with the module.
/// Boogie walks the whole program for each batch. Here it is shown only what the batch could reach, and
/// makes its own choice among that, so the query is the same.
/// </summary>
class Pruning(Program whole) {
  static readonly System.Type Mentions = typeof(Pruner).Assembly.GetType("Microsoft.Boogie.PruneBlocksVisitor");
  static readonly FieldInfo Shown = typeof(ConditionGeneration).GetField(nameof(ConditionGeneration.program));

  /// <summary>An edge leads to a declaration, or to a trigger: an array of declarations that must all be reached.</summary>
  readonly Dictionary<object, List<object>> edges = whole.DeclarationDependencies;
  readonly Dictionary<object, List<object>> watched = new();
  // Procedures and their bodies give Z3 no commands.
  readonly Dictionary<Declaration, int> places = whole.TopLevelDeclarations.Where(d => d is not (Procedure or Implementation))
    .Distinct().Select(KeyValuePair.Create).ToDictionary();
  readonly List<Declaration> always = [.. whole.TopLevelDeclarations.Where(d =>
    d is not (Constant or Axiom or Function or Procedure or Implementation) || d.FindAttribute("keep") != null)];

  /// <summary>All that Boogie needs in order to prepare a body. It would look for them in the whole program each time.</summary>
  public readonly Program Globals = new() { TopLevelDeclarations = [.. whole.GlobalVariables] };

  public void Apply(Split split) {
    if (edges == null) {
      Shown.SetValue(split.parent, whole);
      return;
    }
    var mentions = (DependencyEvaluator)Activator.CreateInstance(Mentions, true);
    foreach (var block in split.Blocks) {
      mentions.Visit(block);
    }
    var reached = Reach([.. always, .. mentions.Outgoing]);
    var view = new Program {
      TopLevelDeclarations = [.. reached.Keys.OfType<Declaration>().Where(places.ContainsKey).OrderBy(d => places[d])],
      DeclarationDependencies = reached,
    };
    Shown.SetValue(split.parent, view);
    _ = split.PrunedDeclarations;  // It keeps what it finds the first time.
    Shown.SetValue(split.parent, whole);
  }

  /// <summary>The part of the graph that these roots lead to, if no function is hidden.</summary>
  Dictionary<object, List<object>> Reach(IEnumerable<object> roots) {
    var (reached, waiting, triggers) = (new Dictionary<object, List<object>>(), new Stack<object>(roots), new HashSet<Declaration[]>());
    while (waiting.Count > 0) {
      while (waiting.TryPop(out var node)) {
        if (!reached.ContainsKey(node)) {
          reached[node] = Watched(node).FindAll(next => next is not Declaration[]);
          reached[node].ForEach(waiting.Push);
          triggers.UnionWith(Watched(node).OfType<Declaration[]>());
        }
      }
      foreach (var trigger in triggers.Where(trigger => trigger.All(reached.ContainsKey)).ToList()) {
        triggers.Remove(trigger);
        waiting.Push(trigger);
        Array.ForEach(trigger, member => reached[member].Add(trigger));
      }
    }
    return reached;
  }

  /// <summary>A node's edges, less the triggers that have a rarer member. A common function is in thousands.</summary>
  List<object> Watched(object node) => watched.GetOrCreate(node, () => edges.GetValueOrDefault(node, [])
    .FindAll(next => next is not Declaration[] trigger || trigger.MinBy(member => edges[member].Count) == node));
}
