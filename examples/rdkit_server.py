"""An MCP server with two RDKit tools. It needs `pip install mcp rdkit`; see docs/tools.md."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from rdkit import Chem
from rdkit.Chem import rdChemReactions, rdMolDescriptors

server = MCPServer("rdkit")


def read(smiles: str) -> Chem.Mol:
    molecule: Chem.Mol | None = Chem.MolFromSmiles(smiles)
    if molecule is None:
        raise ToolError(f"{smiles!r} is not a valid SMILES")
    return molecule


@server.tool()
def exact_mass(smiles: str) -> float:
    """The monoisotopic mass of a molecule, in daltons."""
    return round(rdMolDescriptors.CalcExactMolWt(read(smiles)), 4)


@server.tool()
def react(reaction_smarts: str, reactants: list[str]) -> str:
    """Applies a reaction SMARTS to reactants, given as SMILES. Lists the products as SMILES."""
    try:
        reaction = rdChemReactions.ReactionFromSmarts(reaction_smarts)
        outcomes = reaction.RunReactants([read(smiles) for smiles in reactants])
    except ValueError as error:
        raise ToolError(str(error)) from error

    products = {Chem.MolToSmiles(product) for outcome in outcomes for product in outcome}
    return "\n".join(sorted(products)) or "the reactants do not fit the reaction"


if __name__ == "__main__":
    server.run()
