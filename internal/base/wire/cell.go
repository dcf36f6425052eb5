package wire

// CellUsername is in the header of a request that runs a notebook's cell for an agent, from a tab or
// from here. Unlike the agent's own code, such a cell takes an execution count and is in the history.
const CellUsername = "kerneltap-cell"
