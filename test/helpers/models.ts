// The model of a throw-away project, for tests of the analysis.
import { Sources } from '../../src/analysis/sources.js';
import { Model } from '../../src/model/model.js';
import { Tree } from '../../src/workspace/tree.js';
import { Workspace } from '../../src/workspace/workspace.js';
import { makeProject } from './project.js';

export async function modelOf(files) {
  const project = makeProject({ 'package.json': '{ "type": "module" }', ...files });
  const tree = new Tree(await Workspace.open(['.'], project));
  return new Model(tree, new Sources(tree));
}
