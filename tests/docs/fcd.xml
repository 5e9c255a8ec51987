<fcd-export>
  <timestep time="0"><vehicle id="a" x="0" y="0"/></timestep>
  <timestep time="5"><vehicle id="a" x="50" y="0"/><vehicle id="b" x="300" y="0"/></timestep>
  <timestep time="20"><vehicle id="a" x="200" y="0"/><vehicle id="b" x="150" y="0"/></timestep>
</fcd-export>
